import { execFile } from "node:child_process";
import { existsSync, globSync } from "node:fs";
import { chown, mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { listen } from "../../lib/sandbox/listen-on-loopback.ts";
import { type Server, spawnServer } from "../../lib/sandbox/spawn-server.ts";

export type Postgres = {
  /** The `postgres` database, as its superuser. Any password is accepted. */
  url: string;
  port: number;
  /** Shuts the server down and keeps its data. With `crash`, it writes no checkpoint and must recover. */
  shutDown(options?: { crash?: boolean }): Promise<void>;
  /** Starts it again, on the same port and data. */
  start(): Promise<void>;
  /** Ends the server and deletes its data. */
  stop(): Promise<void>;
};

const run = promisify(execFile);
const CONDA_PREFIX = fileURLToPath(new URL("../../.tools/postgres", import.meta.url));

// PostgreSQL refuses to run as root.
const NOBODY = 65_534;
const isRoot = process.getuid?.() === 0;
const unprivileged = isRoot ? ["setpriv", `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"] : [];

/** Looks on PATH and where Debian puts it; failing that, installs conda-forge's build into .tools. */
export async function findPrograms(names = ["initdb", "postgres"]): Promise<string> {
  const installed = join(CONDA_PREFIX, "bin");
  const folders = [...(process.env.PATH ?? "").split(delimiter), ...globSync("/usr/lib/postgresql/*/bin"), installed];
  const found = folders.find((folder) => names.every((name) => existsSync(join(folder, name))));
  if (found) return found;
  const install = ["create", "--yes", "--prefix", CONDA_PREFIX, "--override-channels", "--channel", "conda-forge"];
  const advice = "PostgreSQL's server is needed. Install it (Debian: postgresql), or install micromamba.";
  await run("micromamba", [...install, "postgresql"]).catch((cause) => Promise.reject(new Error(advice, { cause })));
  return installed;
}

/** A new PostgreSQL server on a free loopback port. `settings` are those of postgresql.conf. */
export async function startPostgres(settings: Record<string, string> = {}): Promise<Postgres> {
  const programs = await findPrograms();
  const data = await mkdtemp(join(tmpdir(), "cei-postgres-"));
  const probe = await listen(createServer());
  const port = Number(new URL(probe.url).port);
  const env = { PATH: process.env.PATH };
  let server: Server | undefined;

  async function initialise(): Promise<void> {
    if (isRoot) await chown(data, NOBODY, NOBODY);
    const flags = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"];
    await run(join(programs, "initdb"), ["-D", data, ...flags], { env, ...(isRoot && { uid: NOBODY, gid: NOBODY }) });
  }

  async function start(): Promise<void> {
    const all = { ...settings, listen_addresses: "127.0.0.1", port, unix_socket_directories: "" };
    const flags = Object.entries(all).map(([name, value]) => `--${name}=${value}`);
    const command = [...unprivileged, join(programs, "postgres"), "-D", data, ...flags];
    server = await spawnServer("PostgreSQL", command, /ready to accept connections/, env);
  }

  const shutDown = async ({ crash = false } = {}): Promise<void> => server?.stop(crash ? "SIGQUIT" : "SIGINT");

  async function stop(): Promise<void> {
    await shutDown({ crash: true });
    await rm(data, { recursive: true, force: true });
  }

  try {
    // The port is held until the last moment, so that nothing else is given it.
    await initialise().finally(probe.stop);
    await start();
  } catch (error) {
    await stop();
    throw error;
  }
  return { url: `postgres://postgres@127.0.0.1:${port}/postgres`, port, shutDown, start, stop };
}
