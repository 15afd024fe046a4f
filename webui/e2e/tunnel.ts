import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

/** A forwarded local port, as `ssh -L` makes. */
export class Tunnel {
  private readonly sockets = new Set<Socket>();
  private readonly listener = createServer((near) => this.forward(near));
  private port = 0;

  constructor(private readonly target: URL) {}

  /** The server's link, as seen from this end. */
  get link(): string {
    return `http://localhost:${this.port}/${this.target.hash}`;
  }

  /** Takes a free port at first, and the same one after a `close`. */
  async open(): Promise<void> {
    await once(this.listener.listen(this.port, "127.0.0.1"), "listening");
    this.port = (this.listener.address() as AddressInfo).port;
  }

  close(): void {
    this.listener.close();
    for (const socket of this.sockets) socket.destroy();
  }

  private forward(near: Socket): void {
    const far = connect(Number(this.target.port), this.target.hostname);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ] as const) {
      this.sockets.add(from);
      from.pipe(to);
      from.on("error", () => to.destroy());
      from.on("close", () => this.sockets.delete(from));
    }
  }
}
