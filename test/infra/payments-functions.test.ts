import { randomBytes } from "node:crypto";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test } from "vitest";
import { Payments } from "../../infra/index.ts";
import { paymentsTable } from "../../lib/payments/store/table.ts";
import { eventKey, storeEvent } from "../../lib/payments/webhooks/events.ts";
import { inMinutes, newAddress, newSecret, startReceiver } from "../payments/open-payments.ts";
import { deploy } from "./harness/deploy.ts";
import { feed, queueOf } from "./harness/feed.ts";
import { startFunction } from "./harness/start-function.ts";

const generated = () => randomBytes(24).toString("hex");

/** As a function URL makes an event of a request. It encodes a body whose type is not text. */
const urlEvent = (method, url, body, token) => ({
  rawPath: url.split("?")[0],
  rawQueryString: url.split("?")[1] ?? "",
  headers: { authorization: `Bearer ${token}`, "user-agent": "ショップ" },
  requestContext: { domainName: "api.invalid", http: { method } },
  body: body && Buffer.from(JSON.stringify(body)).toString("base64"),
  isBase64Encoded: true,
});

test("the functions, as their template deploys them, take an invoice to a verified webhook within their grants", async () => {
  const [token, secret, rotated] = [generated(), generated(), newSecret()];
  const [cloud, receiver] = await Promise.all([
    deploy({}, (stack, indexer) => new Payments(stack, "Shop", { indexers: [indexer], webhookUrlSecret: "shop/url" })),
    startReceiver(secret),
  ]);
  onTestFinished(receiver.stop);
  const { sandbox, template } = cloud;
  const { one } = template;
  cloud.secrets[one("SecretsManager::Secret", "ShopApi").arn] = token;
  cloud.secrets[one("SecretsManager::Secret", "ShopWebhooks").arn] = `${secret}, ${rotated}`;
  cloud.secrets["shop/url"] = `${receiver.url}/hook?key=in-the-url`;
  const names = ["ShopApi", "ShopChain", "ShopWebhooks", "IndexerQueries", "IndexerLambda"];
  const [api, chain, webhooks, query, live] = await Promise.all(names.map((name) => startFunction(cloud, name)));
  live.invoke({});

  async function call(method, url, body, bearer = token) {
    const answer = await api.invoke(urlEvent(method, url, body, bearer));
    return { status: answer.statusCode, body: JSON.parse(Buffer.from(answer.body, "base64")) };
  }
  const until = (target, name, isDone, batch) =>
    expect.poll(() => feed(cloud, target, queueOf(cloud, name), batch).then(isDone)).toBe(true);
  async function runUntil(instance, isDone) {
    let isOver = false;
    await Promise.all([
      until(instance, "ShopChain", isDone).then(() => {
        isOver = true;
      }),
      until(query, "IndexerQueries", () => isOver),
      until(webhooks, "ShopWebhooks", () => isOver),
    ]);
  }

  expect((await call("GET", "/invoices", undefined, "wrong")).status).toBe(401);
  expect((await call("TRACE", "/")).status).toBe(400);
  await sandbox.mine();
  await runUntil(chain, async () => (await call("GET", "/health")).status === 200);
  const [to, wallet] = [newAddress(), newAddress()];
  const accept = [{ chainId: 31337, token: "USDX", recipient: to }];
  const request = { id: "order-17", amount: "12.50", accept, expiresAt: inMinutes(60), metadata: { note: "é" } };
  expect(await call("POST", "/invoices", request)).toMatchObject({ status: 201, body: { metadata: { note: "é" } } });
  expect((await call("PUT", `/wallets/${wallet}`)).status).toBe(200);

  // The first attempt is refused. Only `hide` can bring the message back before the queue's six minutes are over.
  receiver.answer = (_, response) => response.writeHead(receiver.events.length === 1 ? 500 : 200).end();
  await sandbox.transfer({ to, amount: "12.50" });
  await sandbox.mine();
  await runUntil(chain, () => receiver.events.length === 2);
  expect(receiver.typesOf("order-17")).toEqual(["invoice.paid"]);
  const { body, headers } = receiver.requests[1];
  expect(new Webhook(rotated).verify(body, headers).data.received).toBe("12.50");
  expect((await call("GET", "/invoices?status=paid")).body.invoices).toMatchObject([{ id: "order-17" }]);
  const page = await api.invoke(urlEvent("GET", "/", undefined, token));
  expect(page.headers["content-type"]).toMatch(/^text\/html/);
  expect(String(Buffer.from(page.body, "base64"))).toContain("order-17");

  // A payment that was read just before its invoice was made is fetched again, from the query function.
  const early = await sandbox.transfer({ to: newAddress(), amount: "3" });
  await sandbox.mine();
  await runUntil(chain, async () => (await call("GET", "/health")).body.chains[0].completeBlock >= early.blockNumber);
  await call("POST", "/invoices", {
    ...request,
    id: "early",
    amount: "3",
    accept: [{ ...accept[0], recipient: early.to }],
  });
  await sandbox.mine();
  await runUntil(chain, () => receiver.typesOf("early").includes("invoice.paid"));

  // A second instance knows of the wallet only from the table.
  const second = await startFunction(cloud, "ShopChain");
  await sandbox.transfer({ to: wallet, amount: "1" });
  await sandbox.mine();
  await runUntil(second, () => receiver.typesOf(wallet).includes("deposit.confirmed"));

  // Records and checkpoints in which nothing matches, one at a time and on either instance.
  const costs = [];
  for (const instance of [chain, second]) {
    await sandbox.transfer({ to: newAddress(), amount: "1" });
    const { blockNumber } = await sandbox.pay({ recipient: newAddress() });
    await sandbox.mine();
    let seen = cloud.calls.length;
    function note([message]) {
      const calls = cloud.calls.slice(seen).filter(({ principal }) => principal === one("IAM::Role", "ShopChain").arn);
      seen = cloud.calls.length;
      const { records, blockNumber: reached } = JSON.parse(message?.body ?? "{}");
      const actions = calls.filter(({ service }) => service === "dynamodb").map(({ action }) => action.slice(9));
      if (calls.length > 0) costs.push(`${message ? (records ? "records" : "checkpoint") : "held"}: ${actions}`);
      return reached >= blockNumber;
    }
    await until(instance, "ShopChain", note, 1);
  }
  expect(costs.filter((cost) => !/: Query(,PutItem)?$/.test(cost))).toEqual([]);
  expect(costs).toEqual(expect.arrayContaining(["records: Query,PutItem", "checkpoint: Query,PutItem"]));

  /** The metric of an alarm, as CloudWatch would take it from the functions' logs. */
  const reported = (idText) => {
    const { Namespace, MetricName, Dimensions } = one("CloudWatch::Alarm", idText);
    const lines = cloud.output.filter((line) => line.includes('"_aws"')).map((line) => JSON.parse(line));
    return lines.some(({ _aws, ...values }) => {
      const [
        {
          Namespace: space,
          Dimensions: [names],
        },
      ] = _aws.CloudWatchMetrics;
      const isSame =
        names.length === Dimensions.length && Dimensions.every(({ Name, Value }) => values[Name] === Value);
      return space === Namespace && MetricName in values && isSame;
    });
  };
  expect(["ShopWebhooksDown", "ShopHeldUp"].map(reported)).toEqual([false, false]);

  // An event that has been failing since long ago fails again.
  const table = paymentsTable(cloud.aws.dynamodb, one("DynamoDB::Table", "Shop").name);
  const { id } = receiver.events[0];
  expect((await call("POST", `/events/${id}/resend`)).status).toBe(202);
  const stored = await table.get(eventKey(id));
  await storeEvent({ table }, { ...stored.value, failing: { attempts: 9, since: Date.now() - 3_600_000 } }, stored);
  receiver.answer = (_, response) => response.writeHead(503).end();
  await until(webhooks, "ShopWebhooks", () => reported("ShopWebhooksDown"));

  // DynamoDB refuses the invoice that a late payment must change.
  const refusal = () => Response.json({ __type: "ValidationException" }, { status: 400 });
  cloud.intercept = ({ input }, pass) => (input.Item?.pk?.S === "invoice#order-17" ? refusal() : pass());
  await sandbox.transfer({ to, amount: "1" });
  await sandbox.mine();
  await until(second, "ShopChain", () => reported("ShopHeldUp"));
  await second.invoke({});
  await expect.poll(() => reported(`${sandbox.prefix.split(".")[1]}Lag`)).toBe(true);

  const shown = JSON.stringify([cloud.output, template.all, template.outputs]);
  for (const hidden of [token, secret, rotated, "in-the-url"]) expect(shown).not.toContain(hidden);
});
