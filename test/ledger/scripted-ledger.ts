import { existsSync, readFileSync } from "node:fs";
import { cp, mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sql } from "kysely";
import { afterAll, beforeAll, expect } from "vitest";
import { systemClock } from "../../lib/async/clock.ts";
import { createConsumer } from "../../lib/consumer/create-consumer.ts";
import { type Database, openDatabase } from "../../lib/ledger/database/database.ts";
import { consumerOptions } from "../../lib/ledger/follow-indexer.ts";
import { createApp } from "../../lib/ledger/http/ledger-app.ts";
import { INITIAL_STATE } from "../../lib/ledger/ledger-state.ts";
import { inChainOrder } from "../../lib/protocol/position.ts";
import { createStatus } from "../../lib/status/status.ts";
import { record, scriptedIndexer, token } from "../consumer/scripted-indexer.ts";
import { startPostgres } from "../sandbox/postgres.ts";

export const hex = (bytes, value) => `0x${value.toString(16).padStart(bytes * 2, "0")}`;
export const ZERO = hex(20, 0);
export const ANN = hex(20, 0xaa);
export const BEN = hex(20, 0xbb);
export const CAT = hex(20, 0xcc);
export const DATABASES = ["PostgreSQL", "PGlite"];

export const move = (position, from, to, value, id = 1) =>
  record("Erc20Transfer", position, {
    contractAddress: token(id).address,
    domainSeparator: token(id).domainSeparator,
    from,
    to,
    value: String(value),
  });

export const payment = (position, orderReference, id = 1) =>
  record("PermittedTransfer", position, {
    token: token(id).address,
    domainSeparator: token(id).domainSeparator,
    ...{ payer: ANN, recipient: BEN, value: "7", fee: "1", acquirerId: hex(16, 0), orderReference },
  });

/** What `balanceOf` would answer on a chain of these records. For the zero address, the supply, negated. */
export const balanceOn = (chain, { wallet, token, block }) =>
  chain
    .filter((at) => at.recordType === "Erc20Transfer" && at.contractAddress === token && at.blockNumber <= block)
    .reduce((sum, at) => sum + BigInt(at.value) * BigInt((at.to === wallet) - (at.from === wallet)), 0n);

export const quiet = () => ({
  log: { debug() {}, info() {}, warn() {}, error() {} },
  status: createStatus(),
  alert: async () => {},
});

/** PGlite takes seconds to make an empty database, so each suite gets a copy of one. command.test.ts makes its own. */
async function emptyPglite(held) {
  const { version } = JSON.parse(readFileSync("node_modules/@electric-sql/pglite/package.json", "utf8"));
  const empty = `node_modules/.cache/pglite-${version}`;
  const remove = (at) => rm(at, { recursive: true, force: true });
  if (!existsSync(empty)) {
    await mkdir("node_modules/.cache", { recursive: true });
    const draft = held.adopt(await mkdtemp(`${empty}-`), remove);
    const { PGlite } = await import("@electric-sql/pglite");
    await (await PGlite.create(draft)).close();
    // Another worker may have been faster.
    await rename(draft, empty).catch((error) => existsSync(empty) || Promise.reject(error));
  }
  const folder = held.adopt(await mkdtemp(join(tmpdir(), "cei-ledger-")), remove);
  await cp(empty, join(folder, "data"), { recursive: true });
  return folder;
}

/** One real database for a suite. Gives the function that empties it, and has a real consumer fill it from a script. */
export function useDatabase(kind) {
  const held = new AsyncDisposableStack();
  let database: Database;
  beforeAll(async () => {
    const dsn =
      kind === "PGlite"
        ? { folder: await emptyPglite(held) }
        : { url: held.adopt(await startPostgres({ fsync: "off" }), (server) => server.stop()).url };
    database = held.use(await openDatabase({ dsn, chainId: 1, prefix: "test" }, quiet()));
  });
  afterAll(() => held.disposeAsync());

  return async function script(chain, { token: bearer, finalityDepth, fromBlock, wallets } = {}) {
    await database.write(async (transaction) => {
      for (const table of ["transfers", "settlement_records", "entries", "openings", "retractions", "undecoded"]) {
        await sql`delete from ${sql.table(table)}`.execute(transaction.db);
      }
      await sql`update progress set position = null`.execute(transaction.db);
      transaction.state = { ...INITIAL_STATE };
    });
    const indexer = Object.assign(scriptedIndexer(chain), { finalizedBlock: null });
    const node = {
      prunedBelow: 0,
      asked: [],
      async balances(holdings) {
        node.asked.push(...holdings);
        return holdings.map((at) => (at.block < node.prunedBelow ? "missing trie node" : balanceOn(indexer.chain, at)));
      },
      head: async () => 100,
      hashOf: async (block) => hex(32, block),
      timeOf: async () => 1,
      label: async () => ({ symbol: "USD", decimals: 2 }),
    };
    const alerts = [];
    const errors = [];
    const telemetry = {
      ...quiet(),
      log: { ...quiet().log, error: (message, { error }) => errors.push(error ?? message) },
      alert: async (type, message) => void alerts.push(`${type}: ${message}`),
    };
    const clock = { ...systemClock, now: indexer.clock.now };
    const ledger = { chainId: 1, finalityDepth, database, node, telemetry, clock, recentOpenings: new Map() };
    const activity = { heardAt: 0, problems: new Map() };
    const app = createApp(ledger, activity, { token: bearer });
    const handlers = consumerOptions(ledger, { fromBlock, wallets }, activity);
    const surroundings = { channel: indexer.channel, clock: indexer.clock, awakeSince: 0 };
    let consumer = createConsumer(handlers, surroundings);
    const give = (...messages) => consumer.turn(messages, new AbortController().signal);

    const { checkpoint } = indexer;

    async function get(path) {
      const response = await app.request(path);
      const body = await response.json();
      expect(response.status, body.error).toBe(200);
      return body;
    }

    return {
      ...{ indexer, node, ledger, app, alerts, errors, handlers, give, checkpoint, get },
      restartWith(options) {
        consumer = createConsumer(consumerOptions(ledger, options, activity), surroundings);
      },
      /** Sends only a checkpoint, so that the consumer fetches the records from history. */
      async syncTo(block) {
        indexer.chain.sort(inChainOrder);
        await give(checkpoint(block));
        await indexer.clock.sleep(60_000);
        await give();
        expect(errors).toEqual([]);
      },
      balances: async (wallet, query = "finality=latest") =>
        (await get(`/wallets/${wallet}/balances?${query}`)).balances.map(({ balance }) => balance),
      history: async (wallet, query = "finality=latest") =>
        (await get(`/wallets/${wallet}/transfers?${query}`)).transfers.map((at) => `${at.blockNumber}:${at.logIndex}`),
      query: async (text) => (await database.run(sql.raw(text))).rows,
    };
  };
}
