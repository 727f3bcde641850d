import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, get } from "node:http";
import { json } from "node:stream/consumers";
import { answers } from "../../lib/ledger/read/answers.ts";
import { type Placed, positionOf } from "../../lib/protocol/position.ts";
import { listen } from "../../lib/sandbox/listen-on-loopback.ts";
import { startPostgres } from "../../test/sandbox/postgres.ts";
import type { Queued } from "../aws/queue.ts";
import { BROKER, startAws } from "../aws/start-aws.ts";
import { encodeFeed } from "../feed.ts";
import { built } from "../indexer.ts";
import { measure, type Usage } from "../measure.ts";
import { OPENING, startBalanceNode } from "../node/balance-node.ts";
import { CHAIN_ID, FIRST_BLOCK, lastBlock, type Range, type Transfer, transfersIn } from "../node/transfers.ts";
import { PREFIX } from "../stage.ts";
import {
  derived,
  FLAT_MEMORY,
  memoryRows,
  type Options,
  type Row,
  type Workload,
  withLambdaHeap,
} from "../workload.ts";

const BLOCKS = 10_000;
const TRANSFERS_A_BLOCK = 100;
const BUSY = `0x${"b5".repeat(20)}`;
const REQUESTS = 1000;
const PAGE = 50;
/** The two settings that anyone changes. Commits are flushed to disk. */
const POSTGRES = { shared_buffers: "1GB", max_wal_size: "4GB" };

/** One wallet in 64. To remember them all would have this process collect garbage while it times the answers. */
const ASKED_ABOUT = /^0x0[0-3]/;

type Move = Placed & { balance: bigint };

/** Gives every tenth transfer to the busy wallet, and notes some wallets' moves as they pass. */
function* noted(range: Range, moves: Map<string, Move[]>): Generator<Transfer> {
  let index = 0;
  for (const transfer of transfersIn(range)) {
    if (index++ % 10 === 0) transfer[index % 20 === 1 ? "from" : "to"] = BUSY;
    const { blockNumber, logIndex, from, to, value } = transfer;
    for (const wallet of new Set([from, to])) {
      if (wallet !== BUSY && !ASKED_ABOUT.test(wallet)) continue;
      const known = moves.get(wallet) ?? [];
      const change = BigInt(value) * BigInt(Number(wallet === to) - Number(wallet === from));
      known.push({ blockNumber, logIndex, balance: (known.at(-1)?.balance ?? OPENING) + change });
      moves.set(wallet, known);
    }
    yield transfer;
  }
}

/** Asks one question at a time, and checks each answer once the clock has stopped. */
async function askQuestions(url: string, range: Range, moves: Map<string, Move[]>): Promise<Row[]> {
  type Question = { path: string; check(body: unknown): void };
  const movesOf = (wallet: string): Move[] => moves.get(wallet) ?? [];

  function balance(wallet: string, turn: number): Question {
    const block = FIRST_BLOCK + Math.floor((range.blocks * turn) / REQUESTS);
    const expected = movesOf(wallet).findLast((at) => at.blockNumber <= block)?.balance ?? OPENING;
    return {
      path: `/wallets/${wallet}/balances?block=${block}`,
      check: (body) => assert.equal(answers.balances.parse(body).balances[0]?.balance, String(expected)),
    };
  }

  function history(wallet: string, turn: number): Question {
    const all = movesOf(wallet);
    const end = wallet === BUSY ? Math.floor((all.length * turn) / REQUESTS) : all.length;
    const expected = all.slice(Math.max(end - PAGE, 0), end).map(positionOf);
    const cursor = all.slice(end, end + 1).map(positionOf);
    return {
      path: `/wallets/${wallet}/transfers?limit=${PAGE}&cursor=${cursor}`,
      check: (body) => assert.deepEqual(answers.transfers.parse(body).transfers.map(positionOf).reverse(), expected),
    };
  }

  async function time(name: string, questions: Question[]): Promise<Row[]> {
    const times: number[] = [];
    for (const { path, check } of questions) {
      const started = performance.now();
      const [response] = await once(get(url + path), "response");
      const body = await json(response);
      times.push(performance.now() - started);
      check(body);
    }
    times.sort((a, b) => a - b);
    console.error(`  ${name}: median ${times[times.length >> 1]?.toFixed(2)} ms`);
    return derived(`${name}, 99th percentile`, times[Math.ceil(times.length * 0.99) - 1], "ms", {
      better: "lower",
      must: 10,
    });
  }

  const wallets = [...moves.keys()];
  const sample = Array.from(
    { length: REQUESTS },
    (_, at) => wallets[Math.floor((wallets.length * at) / REQUESTS)] ?? BUSY,
  );
  const busy = sample.map(() => BUSY);
  await time("First balance of a wallet, which asks the node", sample.map(balance));
  return [
    ...(await time("Balance", sample.map(balance))),
    ...(await time("Balance, busy wallet", busy.map(balance))),
    ...(await time("History page", sample.map(history))),
    ...(await time("History page, busy wallet", busy.map(history))),
  ];
}

type Written = Usage & { writing: number; latencies: Row[] };

/** Has a new ledger write the feed, and then runs `ask`. `writing` is the seconds from its first receive to its last commit. */
async function runLedger(feed: Queued[], options: Options, ask: (url: string) => Promise<Row[]>): Promise<Written> {
  await using held = new AsyncDisposableStack();
  const aws = held.use(await startAws());
  const node = held.adopt(await startBalanceNode(), (server) => server.stop());
  const postgres = held.adopt(await startPostgres(POSTGRES), (server) => server.stop());
  const free = await listen(createServer());
  await free.stop();

  const env = {
    ...aws.env,
    CEI_CHAIN_ID: String(CHAIN_ID),
    CEI_RPC_HTTP_URL: node.url,
    CEI_TOPIC_PREFIX: PREFIX,
    CEI_MQ_BROKERS: BROKER,
    CEI_HTTP_PORT: new URL(free.url).port,
    CEI_LEDGER_DSN: postgres.url,
    CEI_LEDGER_QUEUE_URLS: ["ledger", "replies"].map(aws.sqs.urlOf).join(),
    CEI_LEDGER_RECONCILE_SECONDS: "0",
    ...options.overrides,
  };
  const queue = aws.sqs.queue("ledger");
  const stop = new AbortController();

  async function drive(): Promise<Omit<Written, keyof Usage>> {
    // The ledger deletes a message only once it has committed it. The first is a checkpoint, which it takes when ready.
    feed.slice(0, 1).forEach(queue.add);
    await queue.emptied(stop.signal);
    const started = performance.now();
    feed.slice(1).forEach(queue.add);
    await queue.emptied(stop.signal);
    const writing = (performance.now() - started) / 1000;
    console.error(`  Written in ${writing.toFixed(1)} s`);
    return { writing, latencies: await ask(free.url) };
  }

  const program = { args: [...options.nodeFlags, built("cei.js"), "ledger"], env, limitSeconds: 1200 };
  const [usage, driven] = await Promise.all([
    measure(program, stop.signal),
    drive().finally(() => stop.abort()),
  ]).finally(() => stop.abort());
  return { ...usage, ...driven };
}

/**
 * The built `cei ledger` on PostgreSQL takes 1,000,000 transfers from SQS, 500 to a message. Then it is asked for
 * balances across the range, and for pages of 50 at every depth. Opening balances have been fetched before.
 */
export const ledger: Workload = {
  title: "Ledger",
  runs: 1,
  async run(options) {
    const blocks = Math.ceil(BLOCKS * options.scale);
    const range = { blocks, logs: blocks * TRANSFERS_A_BLOCK };
    const moves = new Map<string, Move[]>();
    const feed = encodeFeed(noted(range, moves), lastBlock(range));
    const ask = (url: string): Promise<Row[]> => askQuestions(url, range, moves);
    const plain = await runLedger(feed, options, ask);
    const limited = await runLedger(feed, withLambdaHeap(options), ask);
    return [
      {
        measure: "Transfers written",
        value: range.logs / plain.writing,
        unit: "a second",
        cpu: plain.cpu,
        runs: 1,
        target: { better: "higher", must: 10_000 },
      },
      ...memoryRows("Peak memory", plain.megabytes, limited.megabytes, FLAT_MEMORY),
      ...plain.latencies,
    ];
  },
};
