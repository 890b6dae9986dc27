// Takes a browser that has been in the console back there. Storage belongs to one port, as a cookie does not.
const home = localStorage.getItem("home");
if (/^\/\w+\/$/.test(home)) location.replace(`${home}extensions`);
