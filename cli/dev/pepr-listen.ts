import { Server } from "node:https";

// Loaded with --require before a Pepr module, which can only listen on port 3000 of every interface.
const { PORT, HOST } = process.env;
const listen = Reflect.get(Server.prototype, "listen") as (port: number, host?: string) => Server;
Reflect.set(Server.prototype, "listen", function (this: Server): Server {
  return listen.call(this, Number(PORT), HOST);
});
