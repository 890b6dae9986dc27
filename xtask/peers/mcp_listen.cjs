// Loaded after loopback.cjs. Naming a host makes listen() bind only after a look-up, and some
// conformance scenarios read their port straight away. This answers that look-up at once.
const dns = require('dns'), net = require('net'), listen = net.Server.prototype.listen;
net.Server.prototype.listen = function (...args) {
  const lookup = dns.lookup;
  dns.lookup = (host, options, done) =>
    host === '127.0.0.1' && options.all ? done(null, [{ address: host, family: 4 }]) : lookup(host, options, done);
  try {
    return listen.apply(this, args);
  } finally {
    dns.lookup = lookup;
  }
};
