import { expect, test } from "vitest";
import { decodeState, encodeState } from "../../lib/indexer/cursor/state.ts";
import { rewind } from "../../lib/indexer/cursor/transitions.ts";
import { createIndexer } from "../../lib/indexer/indexer.ts";
import { createAws } from "../simulation/aws.ts";
import { CHAIN_ID, SETTLEMENT, TOKENS } from "../simulation/contracts.ts";
import { configFor } from "../simulation/fleet.ts";
import { createHost } from "../simulation/host.ts";
import { createWorld } from "../simulation/world.ts";

/** Runs an indexer on a sound chain and a virtual clock, until it ends or `isDone`. */
async function runWith(alert, isDone = () => false, { settings = {}, prepare = () => {} } = {}) {
  const world = createWorld(1);
  world.stormy = false;
  world.settings = {
    ...{ depth: 1, startBlock: 1, quorum: 1, verify: "standard", onReorg: "halt" },
    ...{ pollMs: 1000, leaseMs: 6000, tokenRefreshMs: 60_000 },
    ...settings,
  };
  world.addChain({ depth: 1 }, 10, [{ passing: {} }]);
  const aws = createAws(world, {});
  const stop = new AbortController();
  prepare(world, aws, stop);
  const host = createHost(world, "indexer");
  const config = configFor(world);
  const indexer = createIndexer({
    config,
    source: world.connect(host, config),
    sns: aws.sns(host),
    table: aws.table(host),
    readTokenList: async () => ({ chainId: CHAIN_ID, settlementContract: SETTLEMENT, supportedTokens: TOKENS }),
    clock: host.clock,
    telemetry: { ...host.telemetry, alert },
  });
  let error = null;
  indexer.run({ signal: stop.signal }).catch((thrown) => {
    error = thrown;
  });
  const stored = () => aws.item && JSON.parse(aws.item.state);
  const deadline = world.time.now() + 300_000;
  await world.time.run(() => error || isDone(stored()) || world.time.now() > deadline);
  return { error, state: stored() };
}

test("a task that fails beside the indexing ends the run with its cause, and the lease is handed back", async () => {
  const cause = new Error("A bug");
  let calls = 0;
  const { error, state } = await runWith(async () => {
    if (++calls === 1) throw cause;
  });
  expect([error?.cause, state.lease]).toEqual([cause, null]);
});

test("an alert that cannot be sent holds up no block, and is sent again until it has gone out", async () => {
  const attempts = [];
  let blockMeanwhile = null;
  const { state } = await runWith(
    async (type) => (attempts.push(type) < 3 ? "Service unavailable" : undefined),
    (state) => {
      if (attempts.length === 1) blockMeanwhile = state.block.number;
      return state?.alerts.length === 0;
    },
  );
  expect([attempts, blockMeanwhile, state.alerts]).toEqual([Array(3).fill("CursorCreated"), 8, []]);
});

test.for([0, 500])(
  "blocks 100 ms apart share messages within a flush interval of %i ms, and wait no longer",
  async (flushMs) => {
    const confirmedAt = new Map();
    const waits = [];
    function prepare({ chain, time }, aws) {
      time.after(5000, function mine() {
        chain.mine(1, () => 3);
        confirmedAt.set(chain.confirmed(), time.now());
        time.after(100, mine);
      });
      aws.subscribers.push(({ attributes, body }) => {
        const first = attributes.recordType === "Erc20Transfer" && JSON.parse(body).records[0].blockNumber;
        if (confirmedAt.has(first)) waits.push(time.now() - confirmedAt.get(first));
      });
    }
    const settings = { flushMs, pollMs: 20, maxBatchSize: 100, maxBlocksPerCall: 500 };
    await runWith(
      async () => {},
      (state) => state?.block.number >= 110,
      { settings, prepare },
    );
    // A hundred blocks take 10 s.
    if (flushMs > 0) expect(waits.length).toBeLessThanOrEqual(21);
    else expect(waits.length).toBeGreaterThan(40);
    expect(Math.max(...waits)).toBeLessThan(flushMs + 400);
  },
);

test("a shutdown waits for no more than about 150 messages of a long read", async () => {
  let messages = 0;
  function prepare({ chain }, aws, stop) {
    chain.mine(12, () => 100);
    aws.subscribers.push(({ attributes }) => attributes.recordType && ++messages === 20 && stop.abort());
  }
  const settings = {
    verify: "receipts",
    maxBatchSize: 1,
    catchUpBatchSize: 1,
    maxBlocksPerCall: 500,
    shutdownMs: 60_000,
  };
  const { error, state } = await runWith(
    async () => {},
    (state) => state?.lease === null,
    { settings, prepare },
  );
  expect([error, state.lease]).toEqual([null, null]);
  expect(messages).toBeGreaterThan(20);
  expect(messages).toBeLessThan(300);
});

test("a rewind to a block of a new branch makes nothing final before the old branch is retracted", async () => {
  const fork = 40;
  function prepare({ chain, time, providers }, aws) {
    chain.mine(90, () => 1);
    const refusal = { error: { code: -32000, message: "finalized block not found" } };
    providers[0].faults.intercept = ({ params }) => (params[0] === "finalized" ? refusal : undefined);
    time.after(20_000, () => {
      providers[0].faults.intercept = undefined;
      chain.reorg(fork, chain.blocks.length - fork);
      const { number, hash } = chain.blocks[fork + 3];
      aws.item = encodeState(rewind(decodeState(aws.item), { number, hash }, time.now()), "of the operator");
    });
  }
  const settings = { verify: "receipts", maxBlocksPerCall: 500 };
  const { state } = await runWith(
    async () => {},
    (state) => state?.halt && state.announced === state.epoch,
    { settings, prepare },
  );
  expect(state.epochs.map(({ reason }) => reason)).toEqual(["rewind", "reorg"]);
  expect(state.epochs[1].lastValidBlock).toBeLessThan(fork);
  expect(state.finalized).toBe(null);
});
