import { describe, expect, test } from "vitest";
import { word } from "../../simulation/contracts.ts";
import { simulated } from "./simulated.ts";

const refusal = (message) => ({ error: { code: -32000, message } });
const UNPROVABLE = { kind: { unprovable: true } };

/** Reads as the indexer does, which tries again after a failure. */
async function expectTruth(run, from = 0, to = 390) {
  const compare = (rounds) =>
    run.compare(from, to).catch((error) => (rounds > 0 ? compare(rounds - 1) : Promise.reject(error)));
  const [given, truth] = await compare(10);
  expect(truth.length).toBeGreaterThan(0);
  expect(given).toEqual(truth);
}

/** Applies `change` to the logs of each reply of `eth_getLogs`. */
const inLogs =
  (change) =>
  ({ method }, { result }) =>
    method === "eth_getLogs" && result?.length > 0 ? { result: change(result) } : undefined;

const FALSE_LOGS = [
  ["leaves out", (logs) => logs.slice(1)],
  ["alters", (logs) => logs.with(0, { ...logs[0], data: word(1) })],
  ["invents", (logs) => [...logs, { ...logs[0], data: word(1), logIndex: "0x99" }]],
];

describe("under default settings, the records are exactly right from one provider that", () => {
  test("answers [] for an unknown block from a lagging backend, and has no eth_getBlockReceipts", async () => {
    const passing = { "lagging backend": 0.3, "split batch": 1 };
    for (const options of [{}, UNPROVABLE]) {
      const faults = { passing, maxLag: 12, lagsAnywhere: true, emptyForUnknown: true, noBlockReceipts: true };
      const run = simulated([faults], { ...options, sizes: () => 2 });
      for (let block = 385; block <= 395; block++) await expectTruth(run, block, block);
      expect(run.world.counts["lagging backend"]).toBeGreaterThan(0);
    }
  });

  test("has a hole in its log index", () => expectTruth(simulated([{ logHoleBelow: 200 }])));

  test("refuses one block by hash until it is 64 blocks old, and then leaves it out of a range", async () => {
    const isRefused = ({ params: [first] }) =>
      (first?.blockHash ?? first) === run.world.chain.blocks[380].hash && run.world.chain.head() < 380 + 64;
    const intercept = (call) => (isRefused(call) ? refusal("unknown block") : undefined);
    const change = inLogs((logs) => logs.filter(({ blockNumber }) => Number(blockNumber) !== 380));
    const run = simulated([{ intercept, change }], { sizes: () => 2 });
    await expectTruth(run);
    run.world.chain.mine(100);
    await expectTruth(run, 300, 490);
  });

  test.for(FALSE_LOGS)("%s a log in eth_getLogs", ([, change]) => expectTruth(simulated([{ change: inLogs(change) }])));

  test.for([10, 37, 256])("cuts eth_getLogs off at %i logs", (silentCap) =>
    expectTruth(simulated([{ silentCap }], { sizes: (number) => (number === 100 ? 300 : 1) })),
  );

  describe.for(["listed", "unlisted"])(
    "numbers logs in two ways, as it has %s system transactions",
    (systemReceipts) => {
      test("on a chain that allows no proof", () => expectTruth(simulated([{ systemReceipts }], UNPROVABLE)));

      test("on one that does", () => expectTruth(simulated([{ systemReceipts }])));

      test("and gives a block's receipts only now and then", async () => {
        let asks = 0;
        const intercept = ({ method }) =>
          method === "eth_getBlockReceipts" && ++asks % 3 ? refusal("busy") : undefined;
        await expectTruth(simulated([{ systemReceipts, intercept }], UNPROVABLE));
      });
    },
  );

  test("for a while passes a transaction off as an unlisted system one, under another hash", async () => {
    let lies = 3;
    function change({ method }, { result }) {
      if (lies <= 0 || !result) return undefined;
      if (method === "eth_getBlockByNumber")
        return { result: { ...result, transactions: result.transactions.slice(0, -1) } };
      if (method !== "eth_getBlockReceipts") return undefined;
      lies--;
      return { result: result.with(-1, { ...result.at(-1), gasUsed: "0x0", transactionHash: word(0xfa15e) }) };
    }
    await expectTruth(simulated([{ change }], { sizes: () => 2 }), 380, 380);
    expect(lies).toBe(0);
  });

  test.for([
    ["empties a block everywhere but in its bloom", (result) => ({ ...result, transactions: [] }), () => []],
    [
      "reverses a transaction's logs in its receipts and in eth_getLogs",
      (result) => result,
      (logs) => [...Map.groupBy(logs, (log) => log.transactionHash).values()].flatMap((own) => own.reverse()),
    ],
    [
      "reverses them in both, and gives every log one number in eth_getLogs",
      (result) => result,
      (logs) => [...Map.groupBy(logs, (log) => log.transactionHash).values()].flatMap((own) => own.reverse()),
      { logIndex: "0x0" },
    ],
  ])("for a while %s, on a chain that allows no proof", async ([, ofHeader, ofLogs, renumbered]) => {
    function change({ method }, { result }) {
      if (run.host.clock.now() > until || !result) return undefined;
      if (method === "eth_getBlockByNumber") return { result: ofHeader(result) };
      if (method === "eth_getLogs") return { result: ofLogs(result).map((log) => ({ ...log, ...renumbered })) };
      if (method !== "eth_getBlockReceipts") return undefined;
      return { result: ofLogs(result).map((receipt) => ({ ...receipt, logs: ofLogs(receipt.logs) })) };
    }
    const run = simulated([{ change }], { ...UNPROVABLE, sizes: () => 8 });
    const until = run.host.clock.now() + 2000;
    await expectTruth(run, 380, 384);
  });

  test.for([
    ["its receipts lack their logs", (receipts) => receipts.map((receipt) => ({ ...receipt, logs: [] }))],
    ["it leaves out the transactions with logs", (receipts) => receipts.filter(({ logs }) => logs.length === 0)],
  ])(
    "for a while answers eth_getLogs with nothing while %s, on a chain that allows no proof",
    async ([, ofReceipts]) => {
      function change({ method }, { result }) {
        if (run.host.clock.now() > until || !result) return undefined;
        if (method === "eth_getLogs") return { result: [] };
        if (method === "eth_getBlockReceipts") return { result: ofReceipts(result) };
        if (result.hash !== block.hash) return undefined;
        return { result: { ...result, transactions: ofReceipts(block.receipts).map((one) => one.transactionHash) } };
      }
      const run = simulated([{ change }], { ...UNPROVABLE, sizes: () => 1 });
      const block = run.world.chain.blocks.find(({ number, receipts }) => number > 300 && receipts.length > 1);
      const until = run.host.clock.now() + 5000;
      await expectTruth(run, block.number, block.number);
    },
  );

  test.for([
    ["sets every bit of every bloom, as on Filecoin", `0x${"f".repeat(512)}`, (logsBloom) => ({ logsBloom })],
    ["has a failed transaction's logs in its header's bloom, as on Cronos", undefined, () => ({ status: "0x0" })],
  ])("%s", async ([, given, ofReceipt]) => {
    function change({ method }, { result }) {
      const logsBloom = given ?? run.world.chain.blocks[0].header.logsBloom;
      if (method === "eth_getBlockByNumber" && result) return { result: { ...result, logsBloom } };
      if (method !== "eth_getBlockReceipts") return undefined;
      return { result: result.map((one) => (one.logs.length > 0 ? one : { ...one, ...ofReceipt(logsBloom) })) };
    }
    const run = simulated([{ change }], { ...UNPROVABLE, sizes: (number) => (number % 3 === 0 ? 2 : 0) });
    await expectTruth(run, 370, 390);
  });

  test("for a while hides a payment's transaction, and then says that it used no gas", async () => {
    function change({ method }, { result }) {
      if (run.host.clock.now() > until || !result) return undefined;
      if (method === "eth_getBlockByNumber")
        return { result: { ...result, transactions: result.transactions.filter((hash) => hash !== hidden) } };
      if (method === "eth_getBlockReceipts") return { result: result.filter((one) => one.transactionHash !== hidden) };
      return method === "eth_getTransactionReceipt" ? { result: { ...result, gasUsed: "0x0" } } : undefined;
    }
    const run = simulated([{ change }], { ...UNPROVABLE, sizes: () => 8 });
    const { number, logs } = run.world.chain.blocks.find(
      ({ number, logs }) => number > 300 && logs[0].transactionHash !== logs.at(-1).transactionHash,
    );
    const hidden = logs[0].transactionHash;
    const until = run.host.clock.now() + 5000;
    await expectTruth(run, number, number);
  });

  test("counts a receipt's logIndex within its transaction", async () => {
    for (const options of [{}, UNPROVABLE])
      await expectTruth(simulated([{ indexesByTransaction: true }], { ...options, sizes: () => 9 }));
  });

  test("lacks one receipt of a busy block for the first few asks", async () => {
    let asks = 0;
    const isLate = (receipt) => receipt?.transactionHash === run.world.chain.blocks[100].transactions[30] && asks++ < 7;
    const change = (_, { result }) =>
      Array.isArray(result)
        ? { result: result.filter((one) => !isLate(one)) }
        : isLate(result)
          ? { result: null }
          : undefined;
    const run = simulated([{ change }], { sizes: (number) => (number === 100 ? 300 : 0) });
    const [given, truth] = await run.compare(0, 390);
    expect(given).toEqual(truth);
    expect(asks).toBeGreaterThan(7);
    expect(run.world.alerts).toEqual([]);
  });

  test("gives a log's blockTimestamp in milliseconds", async () => {
    for (const options of [{}, UNPROVABLE]) await expectTruth(simulated([{ timestamps: "ms" }], options));
  });

  test("gives each log twice, on a chain that allows no proof", () =>
    expectTruth(simulated([{ passing: { "repeated log": 1 } }], UNPROVABLE)));

  test("takes a block's receipts only by number", () => expectTruth(simulated([{ receiptsByNumber: true }])));
});

describe.for([
  ["receipt lacks a log", "receiptsRoot"],
  ["receipt has a changed log", "receiptsRoot"],
  ["receipt has an invented log", "receiptsRoot"],
  ["receipt names another transaction", "transactionHash"],
  ["list has another transaction", "transactionHash"],
  ["wrong timestamp", "blockHash"],
  ["wrong receipts root", "blockHash"],
])("a provider with the fault: %s", ([fault, check]) => {
  const options = { sizes: (number) => (number === 0 ? 2 : 0) };

  test("is waited for, with one alert that names the block, the provider and the check", async () => {
    const run = simulated([{ passing: { [fault]: 1 } }], options);
    for (const _ of [1, 2]) await expect(run.read(0, 0)).rejects.toMatchObject({ fault: "unproven" });
    expect(run.world.alerts).toMatchObject([{ type: "ProofFailed", block: 0, provider: "provider 1", check }]);
    run.world.stormy = false;
    await expectTruth(run);
  });

  test("is passed over for the next, with no alert", async () => {
    const run = simulated([{ passing: { [fault]: 1 } }, {}], options);
    await expectTruth(run);
    expect(run.world.alerts).toEqual([]);
  });
});

test("two providers that are each wrong about other blocks give them all", async () => {
  const wrongAt = (remainder) => ({
    change({ method }, { result }) {
      const [log] = method === "eth_getBlockReceipts" ? result.flatMap(({ logs }) => logs) : [];
      if (log?.blockNumber % 2 === remainder) log.data = word(1);
    },
  });
  await expectTruth(simulated([wrongAt(0), wrongAt(1)], { sizes: () => 1 }), 0, 99);
});

test.for(["silent", "error"])(
  "pruned history (%s) is waited for, and never taken for empty blocks",
  async (pruning) => {
    for (const options of [{}, UNPROVABLE]) {
      const pruned = { prunedBelow: 50, pruning };
      const run = simulated([pruned], { ...options, sizes: () => 1 });
      for (const _ of [1, 2, 3]) await expect(run.read(0, 99)).rejects.toThrow("lacks receipts of block 0");
      expect(run.world.alerts).toMatchObject([{ type: "ProofFailed", check: "receipts" }]);
      expect(run.world.alerts[0].block).toBeLessThan(50);
      await expectTruth(run, 50, 99);
      await expectTruth(simulated([pruned, {}], options));
    }
  },
);

describe("on a chain that allows no proof, a block is held back if its provider", () => {
  const options = { ...UNPROVABLE, sizes: () => 2 };
  const failure = { fault: "unproven", failure: { check: "eth_getLogs" } };

  test.for(FALSE_LOGS)("%s a log in eth_getLogs", async ([, change]) => {
    await expect(simulated([{ change: inLogs(change) }], options).read(5, 5)).rejects.toMatchObject(failure);
  });

  test.for([
    ...["receipt lacks a log", "receipt has a changed log", "receipt has an invented log"],
    ...["receipt has its logs reversed", "list is reversed"],
  ])("has the fault: %s", async (fault) => {
    const run = simulated([{ passing: { [fault]: 1 } }], { ...UNPROVABLE, sizes: () => 30 });
    await expect(run.read(5, 5)).rejects.toMatchObject(failure);
  });

  const needingFilter = ({ method, params }) =>
    method === "eth_getLogs" && !params[0].address ? refusal("name an address") : undefined;

  test("loses a log that is not watched, and gives no logs without a filter", async () => {
    const run = simulated([{ intercept: needingFilter }], { ...UNPROVABLE, sizes: () => 30 });
    const { logs } = run.world.chain.blocks[5].receipts.find(({ logs }) => logs.length > 0);
    logs[0].address = `0x${"77".repeat(20)}`;
    logs.shift();
    await expect(run.read(5, 5)).rejects.toMatchObject(failure);
  });

  test("adds a watched log to a system receipt", async () => {
    const change = ({ method }, { result }) => {
      if (method === "eth_getBlockReceipts") result[0].logs.push(result[1].logs[0]);
    };
    await expect(simulated([{ systemReceipts: "listed", change }], options).read(5, 5)).rejects.toMatchObject(failure);
  });
});

describe("on a chain that allows no proof, the records are right from a provider that", () => {
  const countingSystemLog = inLogs((logs) => logs.map((log) => ({ ...log, logIndex: Number(log.logIndex) + 1 })));

  test("says that a transaction used no gas", () =>
    expectTruth(simulated([{ passing: { "receipt claims no gas": 1 } }], { ...UNPROVABLE, sizes: () => 9 })));

  test("counts a system log that only eth_getLogs knows of", () =>
    expectTruth(simulated([{ change: countingSystemLog }], UNPROVABLE)));

  test("counts a system log, and gives no logs without a filter", () => {
    const intercept = ({ method, params }) =>
      method === "eth_getLogs" && !params[0].address ? refusal("no") : undefined;
    return expectTruth(simulated([{ systemReceipts: "unlisted", change: countingSystemLog, intercept }], UNPROVABLE));
  });
});

test.for([
  ["reversed", (list) => list.toReversed()],
  ["with a repeat", (list) => [...list, list[0]]],
  ["with a null", (list) => [null, ...list]],
])("one provider's list of transactions, %s, is not held against the next", async ([, falsify]) => {
  const change = ({ method }, { result }) =>
    method === "eth_getBlockByNumber"
      ? { result: { ...result, transactions: falsify(result.transactions) } }
      : undefined;
  for (const options of [{}, UNPROVABLE]) {
    const [given, truth] = await simulated([{ change }, {}], { ...options, sizes: () => 20 }).compare(380, 390);
    expect(given).toEqual(truth);
  }
});

test("eth_getBlockReceipts is tried again after it was once refused", async () => {
  let refusals = 1;
  function intercept({ method }) {
    if (method === "eth_getTransactionReceipt") return { result: null };
    return method === "eth_getBlockReceipts" && refusals-- > 0 ? { error: { code: -32601, message: "no" } } : undefined;
  }
  await expectTruth(simulated([{ intercept }], { sizes: () => 1 }), 5, 5);
});
