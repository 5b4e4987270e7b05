import { once } from "node:events";
import { connect, createServer } from "node:net";
import { freePort, LOOPBACK } from "../../../sandbox/ports";

/** A way to a sandbox server that one project can lose, while the others keep theirs. */
export async function startRelay(sandbox, url) {
  const [port, sockets] = [await freePort(), new Set()];
  const server = createServer((client) => {
    const upstream = connect(Number(new URL(url).port), LOOPBACK);
    for (const socket of [client, upstream]) {
      sockets.add(socket);
      socket.on("error", () => undefined);
      socket.on("close", () => [client, upstream].forEach((each) => each.destroy()));
      socket.on("close", () => sockets.delete(socket));
    }
    client.pipe(upstream).pipe(client);
  });
  const open = () => once(server.listen(port, LOOPBACK), "listening");
  const close = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  await open();
  sandbox.onStop(close);
  return {
    url: `https://${LOOPBACK}:${port}`,
    whileClosed(work) {
      close();
      return work().finally(open);
    },
  };
}
