// Runs oauth2-mock-server: node issuer.mjs MODULE PORT
//
// Its password grant, which alone names a user, takes no audience or expiry. Here a request's own are put in.
import process from 'node:process';

const [module, port] = process.argv.slice(2);
const { OAuth2Server } = await import(module);

const server = new OAuth2Server();
await server.issuer.keys.generate('RS256');
server.service.on('beforeTokenSigning', (token, request) => {
  token.payload.aud = request.body.aud;
  token.payload.exp = Number(request.body.exp ?? token.payload.exp);
});
await server.start(Number(port), '127.0.0.1');
