// What each release wrote, opened by this one. A sample is never edited: if a test here fails, the code is wrong.
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json, text } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { PutItemCommand } from "@aws-sdk/client-dynamodb";
import { CreateBucketCommand, PutObjectCommand } from "@aws-sdk/client-s3";
import { PublishCommand } from "@aws-sdk/client-sns";
import { sql } from "kysely";
import { Client } from "pg";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { readDeployment } from "../../config/read-deployment.ts";
import { archiveFolder } from "../../config/wire.ts";
import { systemClock } from "../../lib/async/clock.ts";
import { createBucket } from "../../lib/aws/bucket.ts";
import { createTable } from "../../lib/aws/cursor-table.ts";
import { createJournal } from "../../lib/consumer/journal.ts";
import { createCatalog } from "../../lib/history/archive/catalog.ts";
import { textOf } from "../../lib/history/archive/segment.ts";
import { openStateFile } from "../../lib/history/backfill/state-file.ts";
import { openRequest, parseQuery } from "../../lib/history/request.ts";
import { decodeState } from "../../lib/indexer/cursor/state.ts";
import { openDatabase } from "../../lib/ledger/database/database.ts";
import { createApp } from "../../lib/ledger/http/ledger-app.ts";
import { positionStore } from "../../lib/ledger/write/handlers.ts";
import { paymentsTable } from "../../lib/payments/store/table.ts";
import { liveTopics } from "../../lib/protocol/topics.ts";
import { createAttempter } from "../../lib/router/attempt.ts";
import { createInbox } from "../../lib/router/inbox.ts";
import { createItems } from "../../lib/router/items.ts";
import { unsettled } from "../../lib/router/review.ts";
import { createProcessingTable } from "../../lib/router/table.ts";
import { startAws } from "../../lib/sandbox/aws.ts";
import { launchCei } from "../../lib/sandbox/launch-cei.ts";
import { listen } from "../../lib/sandbox/listen-on-loopback.ts";
import { subscribe } from "../../lib/sandbox/subscribe-queue.ts";
import { awsVariables } from "../../lib/sandbox/variables.ts";
import { createTelemetry } from "../../lib/status/create-telemetry.ts";
import { dynamoStore, parseMessage, route } from "../../packaging/consumer.ts";
import { scratchFolder } from "../infra/harness/synthesize.ts";
import { quiet } from "../ledger/scripted-ledger.ts";
import { newSecret, TOKEN } from "../payments/open-payments.ts";
import { startPostgres } from "../sandbox/postgres.ts";
import { pgliteMajorVersion } from "./pglite-version.ts";
import { RELEASES, readSample } from "./releases.ts";

const chainId = 31337;
const prefix = "sandbox.local";
const { signal } = new AbortController();

const aws = await startAws();
for (const [name, value] of Object.entries(aws.env)) vi.stubEnv(name, value);
afterAll(() => aws.stop());

const put = (TableName, Item) => aws.dynamodb.send(new PutItemCommand({ TableName, Item }));

/** Answers for a service that has no emulator. Gives its requests. */
async function standIn(service, answer) {
  const requests = [];
  const { url, stop } = await listen(
    createServer(async (request, response) => {
      requests.push(await json(request));
      response.end(JSON.stringify(answer));
    }),
  );
  onTestFinished(stop);
  vi.stubEnv(`AWS_ENDPOINT_URL_${service}`, url);
  return requests;
}

function expectMessages(messages, kinds) {
  const found = messages.map((raw) => {
    const { kind, body } = parseMessage(raw);
    expect(body).toMatchObject(JSON.parse(raw.body));
    return kind;
  });
  expect(new Set(found)).toEqual(new Set(kinds));
}

async function expectCursors(items, location) {
  const table = createTable({ broker: aws.broker, ...location });
  await table.ensure(signal);
  for (const item of items) {
    await put(location.table, item);
    expect(decodeState(await table.get(signal))).toMatchObject(JSON.parse(item.state.S));
  }
}

async function storeWith([item], table) {
  const store = dynamoStore({ table, id: item.id.S, client: aws.dynamodb });
  await store.load();
  await put(table, item);
  return store;
}

/** Every segment is listed, passes its checksum, names a coverage that opens, and gives each of its lines. */
async function expectArchive(objects, name, chainId) {
  const bodyOf = (key) => Buffer.from(objects[key], "base64");
  await aws.s3.send(new CreateBucketCommand({ Bucket: name }));
  for (const Key of Object.keys(objects))
    await aws.s3.send(new PutObjectCommand({ Bucket: name, Key, Body: bodyOf(Key) }));
  const { prefix } = archiveFolder({ name, prefix: "" }, chainId);
  const catalog = createCatalog(createBucket({ name, prefix }, aws.broker.region), quiet().log);
  const segments = (await Array.fromAsync(catalog.pages(0, signal))).flat();
  const keys = Object.keys(objects).filter((key) => key.includes("/records/"));
  expect(segments.map(({ key }) => `${prefix}records/${key}`)).toEqual(keys);
  expect(keys.filter((key) => key.endsWith(".gz"))).not.toEqual([]);
  for (const [index, segment] of segments.entries()) {
    const coverage = JSON.parse(bodyOf(`${prefix}coverage/${segment.coverage}.json`));
    expect(await catalog.coverage(segment.coverage, signal)).toMatchObject(coverage);
    const lines = keys[index].endsWith(".gz") ? String(gunzipSync(bodyOf(keys[index]))) : "";
    expect(textOf(await catalog.fetch(segment, signal)())).toBe(lines);
  }
}

/** The payments service on a recorded table. `bodies` are the webhooks that it sends. */
async function servePaymentsFrom({ items }, tableName) {
  await paymentsTable(aws.dynamodb, tableName).ensure();
  for (const item of items) await put(tableName, item);
  await subscribe(aws, liveTopics(prefix));
  const bodies = [];
  const receiver = await listen(
    createServer(async (request, response) => {
      bodies.push(await text(request));
      response.end();
    }),
  );
  onTestFinished(receiver.stop);
  const cei = launchCei(["payments"], {
    ...awsVariables(aws, prefix),
    CEI_PAYMENTS_DSN: `dynamodb://${tableName}`,
    CEI_PAYMENTS_TOKEN: TOKEN,
    CEI_WEBHOOK_URL: receiver.url,
    CEI_WEBHOOK_SECRET: newSecret(),
  });
  onTestFinished(() => cei.stop("SIGKILL"));
  await cei.logged("The payments service is subscribed");
  const headers = { authorization: `Bearer ${TOKEN}` };
  const call = async (path, method = "GET") => (await fetch((await cei.url()) + path, { method, headers })).json();
  return { call, bodies };
}

async function expectPosition(store) {
  const { formatVersion: _, revision: __, ...entry } = JSON.parse(await store.load());
  expect(entry.progress.retractions).not.toEqual([]);
  expect(await createJournal(store, systemClock.uuid).read()).toMatchObject(entry);
}

describe.each(RELEASES)("what %s wrote opens whole", (release) => {
  const sample = (file) => readSample(release, file);

  const messages = Object.groupBy(sample("messages.json"), ({ topic }) => (topic.endsWith("request") ? "in" : "out"));

  test("messages", () => expectMessages(messages.out, ["records", "checkpoint", "retraction", "reply", "error"]));

  test("historical queries", () => {
    // The third is there for its error reply.
    for (const { body } of messages.in.slice(0, 2)) {
      const request = openRequest(body);
      expect({ ...parseQuery(request, 10_000), replyTo: request.fields.replyTo }).toMatchObject(JSON.parse(body));
    }
  });

  test("the cursor, halted and running", () =>
    expectCursors(sample("cursors.json"), { table: `cursors-${release}`, chainId, prefix }));

  test("a consumer's position", async () =>
    expectPosition(await storeWith(sample("positions.json"), `positions-${release}`)));

  test("a router's records, its shelves and its mark; and a record still gives its domain event", async () => {
    const items = createItems(aws.dynamodb, `routing-${release}`, "market");
    await items.create();
    for (const item of sample("router.json")) await put(`routing-${release}`, item);
    const table = createProcessingTable(items);
    for (const item of sample("router.json").filter(({ key }) => key)) {
      const { router, place, shelf, rank, formatVersion, ...fields } = item;
      const values = Object.entries(fields).map(([name, { S, N }]) => [name, S ?? Number(N)]);
      const expected = { ...Object.fromEntries(values), record: JSON.parse(item.record.S) };
      expect(await table.get(item.key.S)).toMatchObject(expected);
    }
    expect(await Array.fromAsync(unsettled(table), ({ status }) => status)).toEqual(["NOT_MATCHED", "ERROR"]);
    const pass = vi.fn();
    await createInbox(items, table, systemClock).walk(1_000_000, pass);
    expect(pass).not.toHaveBeenCalled();

    const [event] = sample("domain-events.json");
    const handle = ({ args }) => ({ type: "Listed", data: args });
    const options = { handlers: [route({ name: "listing", recordType: "market.Listed", handle })], publish: vi.fn() };
    await createAttempter(options, table, systemClock)(await table.get(event.key));
    expect(options.publish.mock.calls[0][0]).toMatchObject(event);
  });

  test("alerts, which still go out in the same form", async () => {
    const requests = await standIn("EVENTBRIDGE", { FailedEntryCount: 0 });
    const { alert } = createTelemetry({ chainId, prefix, broker: aws.broker, eventBus: "default" }, quiet().log);
    const opened = (entry) => ({ ...entry, Detail: JSON.parse(entry.Detail) });
    for (const entry of sample("alerts.json").map(opened)) {
      const { chainId: _, prefix: __, message, ...fields } = entry.Detail;
      await alert(entry.DetailType, message, fields);
      expect(opened(requests.pop().Entries[0])).toMatchObject(entry);
    }
  });

  test("a backfill's state", async () => {
    const path = join(scratchFolder(), "backfill.state");
    writeFileSync(path, sample("backfill.state"));
    const [{ job }, ...finished] = sample("backfill.state").trim().split("\n").map(JSON.parse);
    expect(finished).not.toEqual([]);
    expect(await openStateFile(path, job, { epochs: [] })).toMatchObject(finished);
  });

  test("a deployment's parameter", async () => {
    const Parameter = sample("deployment.json");
    await standIn("SSM", { Parameter });
    const variables = await readDeployment({ CEI_DEPLOYMENT: "stack.mainnet", AWS_REGION: aws.broker.region });
    expect(variables).toMatchObject(JSON.parse(Parameter.Value).variables);
  });

  // PostgreSQL opens no folder of another major version, so an upgrade of PGlite may need a migration.
  test("the ledger's PGlite folder, by its version", () => {
    expect(pgliteMajorVersion()).toBe(sample("ledger.json").pgliteMajorVersion);
  });

  test("the ledger's tables, which give the same answers", async () => {
    const { url, stop } = await startPostgres({ fsync: "off" });
    onTestFinished(stop);
    const client = new Client(url);
    await client.connect();
    // Release 0.1.0 stored such a zero when a node that lacked the state said that the token had no code.
    const zero = "insert into ledger_31337.openings values (7, '\\x01', '\\x02', 0)";
    await client.query(`${sample("ledger.sql")};${release === "0.1.0" ? zero : ""}`).finally(() => client.end());

    const { answers } = sample("ledger.json");
    const settings = { dsn: { url }, chainId, prefix };
    await using database = await openDatabase(settings, quiet());
    // There is no chain: opening balances must come from the tables, and the rest is as the node gave it then.
    const [{ balances }] = Object.values(answers);
    const node = {
      balances: async (holdings) => holdings.map(() => "There is no node"),
      label: async (address) => balances.find(({ token }) => token === address),
    };
    const app = createApp(
      { chainId, database, node, telemetry: quiet(), clock: systemClock, recentOpenings: new Map() },
      {},
    );
    for (const [path, answer] of Object.entries(answers)) {
      expect(await (await app.request(path)).json(), path).toMatchObject(answer);
    }
    // What that release called complete stays so.
    const payments = Object.keys(answers).find((path) => path.startsWith("/payments"));
    expect(await (await app.request(payments)).json()).toMatchObject({ unwatched: [], undecoded: [] });
    const openings = sample("ledger.sql").match(/^INSERT INTO \S+\.openings /gm);
    expect((await database.run(sql`select balance from openings`)).rows).toHaveLength(openings.length);
    await expectPosition(positionStore(database));
  });

  // The archive, payments and Sui came after the first release.
  describe.skipIf(release === "0.1.0")("later formats", () => {
    test("the archive", () => expectArchive(sample("archive.json"), `archive-${release}`, chainId));

    test("Sui's cursor, messages, consumer position and archive", async () => {
      const sui = { chainId: "sui:mainnet", prefix: "sandbox.sui" };
      await expectCursors(sample("sui-cursors.json"), { table: `cursors-${release}`, ...sui });
      expectMessages(sample("sui-messages.json"), ["records", "checkpoint", "retraction"]);
      await expectPosition(await storeWith(sample("sui-positions.json"), `positions-${release}`));
      await expectArchive(sample("sui-archive.json"), `sui-archive-${release}`, sui.chainId);
    });

    test("the payments table gives the same answers and webhooks, and the service goes on from it", async () => {
      const { answers, webhooks } = sample("payments.json");
      const { call, bodies } = await servePaymentsFrom(sample("payments.json"), `payments-${release}`);
      for (const [path, answer] of Object.entries(answers)) expect(await call(path), path).toMatchObject(answer);
      for (const id of ["open", "paid", "settled", "expired"]) expect(answers[`/invoices/${id}`].status).toBe(id);
      const { events } = answers["/events"];
      expect(new Set(events.map(({ status }) => status))).toEqual(new Set(["delivered", "pending"]));

      for (const { id } of events) await call(`/events/${id}/resend`, "POST");
      await expect.poll(() => new Set(bodies)).toEqual(new Set(webhooks));

      // The stored position is in the middle of these, so what comes before it must not count again.
      for (const { topic, attributes, body } of sample("payments-messages.json")) {
        const typed = Object.entries(attributes).map(([name, StringValue]) => [
          name,
          { DataType: "String", StringValue },
        ]);
        await aws.sns.send(
          new PublishCommand({
            TopicArn: `arn:aws:sns:${aws.broker.region}:${aws.broker.account}:${topic}`,
            ...{ Message: body, MessageAttributes: Object.fromEntries(typed) },
            ...{ MessageGroupId: topic, MessageDeduplicationId: crypto.randomUUID() },
          }),
        );
      }
      const newEvents = async () =>
        (await call("/events")).events
          .filter(({ id }) => !events.some((known) => known.id === id))
          .map(({ type, data }) => `${type} ${data.id ?? data.value} ${data.received ?? ""}`.trim())
          .sort();
      await expect
        .poll(newEvents)
        .toEqual([
          "deposit.confirmed 4000000",
          "deposit.settled 3000000",
          "deposit.settled 4000000",
          "invoice.paid open 12.50",
          "invoice.settled open 12.50",
          "invoice.settled paid 12.50",
        ]);
    });
  });
});
