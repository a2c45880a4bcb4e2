// Sends a call to the server. The static site has another file of this name, which sends it to a worker.

export const send = (path, body) => fetch(`api/${path}`, { method: "POST", body });
