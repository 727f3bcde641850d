import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { CreateTableCommand, PutItemCommand, ScanCommand } from "@aws-sdk/client-dynamodb";
import { CreateTopicCommand, SubscribeCommand } from "@aws-sdk/client-sns";
import { CreateQueueCommand } from "@aws-sdk/client-sqs";
import { createCatalog } from "../../examples/marketplace/catalog.ts";
import { ALICE, BOB, MERCHANT } from "../../lib/sandbox/accounts.ts";
import { compare } from "../../lib/sandbox/demo/compare.ts";
import { pay, randomPayment } from "../../lib/sandbox/demo/steps.ts";
import { waitUntil } from "../../lib/sandbox/demo/wait-until.ts";
import { listen } from "../../lib/sandbox/listen-on-loopback.ts";
import { readQueue } from "../../lib/sandbox/subscribe-queue.ts";
import { deployMarket } from "../router/market.ts";
import { checkHoldings } from "../soak/holdings.ts";
import { createPayer } from "../soak/payer.ts";

const ORDER_TABLES = ["checkout", "checkoutHandler"];
const CATCH_UP_MS = 180_000;

/** Waits until `read` gives what is expected, in any order. */
async function eventually(name, read, expected) {
  let found = [];
  await waitUntil(async () => {
    found = (await read()).toSorted();
    return String(found) === String(expected.toSorted());
  }, CATCH_UP_MS);
  assert.deepEqual({ [name]: found }, { [name]: expected.toSorted() });
}

/** What the examples need around them: tables of orders, a catalog, and a standard topic and a bus, which drop no repeat. */
async function startServices({ dynamodb, sns, sqs }, stack, isCatalogUp) {
  for (const TableName of ORDER_TABLES) {
    const key = {
      KeySchema: [{ AttributeName: "id", KeyType: "HASH" }],
      AttributeDefinitions: [{ AttributeName: "id", AttributeType: "S" }],
    };
    await dynamodb.send(new CreateTableCommand({ TableName, ...key, BillingMode: "PAY_PER_REQUEST" }));
  }
  const { TopicArn } = await sns.send(new CreateTopicCommand({ Name: "domain" }));
  const { QueueUrl } = await sqs.send(new CreateQueueCommand({ QueueName: "domain" }));
  const raw = { Protocol: "sqs", Attributes: { RawMessageDelivery: "true" } };
  await sns.send(new SubscribeCommand({ TopicArn, Endpoint: TopicArn.replace(":sns:", ":sqs:"), ...raw }));
  const queue = readQueue(sqs, QueueUrl);

  const onBus = [];
  const serve = async (server) => stack.adopt(await listen(server), ({ stop }) => stop()).url;
  const bus = createServer(async (request, response) => {
    onBus.push(...(await json(request)).Entries.map(({ Detail }) => JSON.parse(Detail)));
    response.end('{"FailedEntryCount":0,"Entries":[{"EventId":"1"}]}');
  });
  return {
    env: {
      EVENTS_TOPIC_ARN: TopicArn,
      AWS_ENDPOINT_URL_EVENTBRIDGE: await serve(bus),
      CATALOG_URL: await serve(createCatalog(isCatalogUp)),
    },
    events: { router: async () => (await queue.messages()).map(({ body }) => body), routerHandler: async () => onBus },
  };
}

/** A shop and a market on the sandbox's chain. What it expects comes from what it sent, and never from a log. */
export async function openBusiness(sandbox, stack) {
  const { aws, chain, tokens } = sandbox;
  const market = await deployMarket(chain);
  const payer = createPayer(sandbox);
  const topics = await sandbox.subscribe();
  const services = await startServices(aws, stack, () => business.isCatalogUp);
  /** A domain event stays published when its block is replaced. */
  const events = [];
  const orders = new Set();
  let lot = 0;

  function owe({ expected }) {
    payer.owed.push(...expected);
    payer.transactions.add(expected[0].transactionHash);
  }

  async function payOrder() {
    const orderReference = `0x${randomBytes(16).toString("hex")}`;
    const order = { id: orderReference, token: tokens[0].address, recipient: MERCHANT, amount: "5000000" };
    const Item = Object.fromEntries(Object.entries(order).map(([name, S]) => [name, { S }]));
    for (const TableName of ORDER_TABLES) await aws.dynamodb.send(new PutItemCommand({ TableName, Item }));
    const step = await pay(sandbox, { amount: "5", orderReference });
    owe(step);
    orders.add(step.expected[0].transactionHash);
  }

  async function sendToMarket(type, ...call) {
    events.push({ type, hash: (await market.send(...call)).transactionHash });
  }

  async function checkOrders(TableName) {
    const read = async () =>
      (await aws.dynamodb.send(new ScanCommand({ TableName }))).Items.flatMap(({ paidBy }) => paidBy?.S ?? []);
    const paid = payer.owed
      .filter(({ recordType }) => recordType === "PermittedTransfer")
      .map(({ transactionHash }) => transactionHash);
    await eventually(
      TableName,
      read,
      paid.filter((hash) => orders.has(hash)),
    );
  }

  /** While the catalog is down, the worker sets sales aside, and the handler holds all from the first. */
  async function checkEvents(name) {
    const isStuck = ({ isBlocked }) => isBlocked && !business.isCatalogUp;
    const expected = events.filter(
      (event, index) => !(name === "router" ? isStuck(event) : events.slice(0, index + 1).some(isStuck)),
    );
    async function read() {
      const all = await services.events[name]();
      const byKey = new Map(all.map(({ key, type, source }) => [key, `${type} ${source.transactionHash}`]));
      // Each router is killed once, which may repeat one event under its key.
      assert.ok(all.length <= byKey.size + 1, `${name} has repeated events: ${all.map(({ key }) => key)}`);
      return [...byKey.values()];
    }
    await eventually(
      name,
      read,
      expected.map(({ type, hash }) => `${type} ${hash}`),
    );
  }

  const document = market.document(await market.upgrade());
  document.contracts[0].abis[0].events.push("event Upgraded(address indexed implementation)");

  const business = {
    env: { ...services.env, CEI_CONTRACTS_URL: `data:application/json,${JSON.stringify(document)}` },
    isCatalogUp: true,
    async pay() {
      await payOrder();
      owe(await randomPayment(sandbox));
    },
    async trade() {
      await business.pay();
      await sendToMarket("ItemListed", "list", [++lot, `Lot ${lot}`, 1000], ALICE);
      await sendToMarket("ItemSold", "buy", [lot], BOB);
      events.at(-1).isBlocked = !business.isCatalogUp;
    },
    reorgAbove: async (block) => payer.reorg((await chain.head()) - block),
    /** Confirms all that was sent, and holds the topics and each running program to it. */
    async check({ running, file }) {
      const block = await sandbox.mine(sandbox.depth + 1);
      await eventually("missing from the topics", async () => compare(payer.owed, await topics.records()).missing, []);
      for (const [name, process] of running) {
        if (ORDER_TABLES.includes(name)) await checkOrders(name);
        else if (name in services.events) await checkEvents(name);
        else if (name !== "indexer") {
          const member = name === "consumer" ? { file } : { process };
          assert.deepEqual({ [name]: await checkHoldings(member, { block, payer, sandbox }) }, { [name]: [] });
        }
      }
    },
  };
  return business;
}
