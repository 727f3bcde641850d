import { once } from "node:events";
import { connect } from "node:net";
import { expect, test } from "vitest";
import { startPostgres } from "./postgres.ts";

/** The first byte of the server's answer to a login: R, for authentication. */
async function greeting(port) {
  const socket = connect(port, "127.0.0.1");
  const login = Buffer.from("\0\0\0\0\0\x03\0\0user\0postgres\0\0");
  login.writeUInt32BE(login.length);
  socket.write(login);
  const [reply] = await once(socket, "data");
  socket.destroy();
  return reply.toString("latin1", 0, 1);
}

test("PostgreSQL starts on loopback, comes back on its port after a crash, and is gone once stopped", async () => {
  const postgres = await startPostgres();
  try {
    expect(await greeting(postgres.port)).toBe("R");
    await postgres.shutDown({ crash: true });
    await expect(greeting(postgres.port)).rejects.toThrow("ECONNREFUSED");
    await postgres.start();
    expect(await greeting(postgres.port)).toBe("R");
  } finally {
    await postgres.stop();
  }
  await expect(greeting(postgres.port)).rejects.toThrow("ECONNREFUSED");
});
