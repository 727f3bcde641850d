import { globSync, readFileSync } from "node:fs";
import { Duration, Stack } from "aws-cdk-lib";
import { Vpc } from "aws-cdk-lib/aws-ec2";
import { Code, Function as LambdaFunction, Runtime } from "aws-cdk-lib/aws-lambda";
import { Secret } from "aws-cdk-lib/aws-secretsmanager";
import { expect, test, vi } from "vitest";
import { program } from "../../cli/program.ts";
import { ledgerVariables } from "../../config/ledger-variables.ts";
import { paymentsVariables } from "../../config/payments-variables.ts";
import { variables } from "../../config/variables.ts";
import { ChainEventIndexer, Consumer, EventRouter, Ledger, Payments } from "../../infra/index.ts";
import { systemClock } from "../../lib/async/clock.ts";
import { listen } from "../../lib/http/listen.ts";
import { createApp as createLedgerApp } from "../../lib/ledger/http/ledger-app.ts";
import { openApiDocument } from "../../lib/ledger/http/openapi.ts";
import { openApiDocument as paymentsDocument } from "../../lib/payments/http/openapi.ts";
import { createApp as createPaymentsApp } from "../../lib/payments/http/payments-app.ts";
import { prometheusRegistry } from "../../lib/status/prometheus.ts";
import { startServer } from "../../lib/status/server.ts";
import { createStatus } from "../../lib/status/status.ts";
import { declarationsOf } from "../../packaging/declarations.ts";
import { LIBRARIES } from "../../packaging/libraries.ts";
import { createApp, PROPS, synthesize } from "../infra/harness/synthesize.ts";

vi.mock("../../lib/http/listen.ts");

const ADVICE = "The public surface has changed. It may grow, and never shrink. If it has grown: ./run surface";

const expectReport = (name, lines) =>
  expect.soft(`${lines.join("\n")}\n`, ADVICE).toMatchFileSnapshot(`report/${name}.txt`);

test.each(Object.keys(LIBRARIES))("the exports of chain-event-indexer/%s, and their types", async (name) => {
  const lines = (await declarationsOf(LIBRARIES[name])).split("\n");
  await expectReport(
    name,
    lines.filter((line) => !/^\s*(\/\/|\/?\*|$)/.test(line)),
  );
});

test("commands, arguments and flags", async () => {
  const traits = ({ mandatory, argChoices, defaultValue, envVar }) =>
    [
      mandatory && "required",
      argChoices?.join("|"),
      defaultValue !== undefined && `default ${defaultValue}`,
      envVar && `or ${envVar}`,
    ].flatMap((trait) => (trait ? `, ${trait}` : []));
  const linesOf = (command, path) => [
    `${path} ${command.usage()}`,
    ...command.registeredArguments.map((argument) => `  ${argument.name()}${traits(argument).join("")}`),
    ...command.options.map((option) => `  ${option.flags}${traits(option).join("")}`),
    ...command.commands.flatMap((inner) => linesOf(inner, `${path} ${inner.name()}`)),
  ];
  await expectReport("commands", linesOf(program, "cei"));
});

test("variables and their defaults", async () => {
  const schemas = { ...paymentsVariables, ...variables, ...ledgerVariables };
  const sources = globSync("{cli,config,functions,infra,lib}/**/*.ts").map((path) => readFileSync(path, "utf8"));
  const names = new Set(sources.join().match(/\bCEI_[A-Z_]*[A-Z]\b/g));
  const lines = [...names].sort().map((name) => {
    const { error, data } = schemas[name]?.safeParse(undefined) ?? {};
    return name + (error ? ", required" : data === undefined ? "" : `, default ${JSON.stringify(data)}`);
  });
  await expectReport("variables", lines);
});

/** A line for each field of a JSON Schema. */
function fieldsOf(schema, path) {
  if (schema.items) return fieldsOf(schema.items, `${path}[]`);
  if (schema.properties) {
    return Object.entries(schema.properties).flatMap(([name, inner]) =>
      fieldsOf(inner, `${path}.${name}${schema.required?.includes(name) ? "" : "?"}`),
    );
  }
  const kinds = (schema.anyOf ?? [schema]).flatMap((kind) => kind.enum ?? kind.const ?? kind.type);
  return [`  ${path}: ${kinds.join("|")}${"default" in schema ? `, default ${schema.default}` : ""}`];
}

test("routes, with their parameters, bodies and answers, and the metrics", async () => {
  const status = createStatus();
  await startServer({}, { status }, systemClock, AbortSignal.abort());
  const routesOf = (host, { routes }) =>
    new Set(routes.filter(({ method }) => method !== "ALL").map(({ method, path }) => `${host}: ${method} ${path}`));
  const operationsOf = ({ paths }) =>
    Object.entries(paths).flatMap(([path, methods]) =>
      Object.values(methods).flatMap(({ operationId, parameters, requestBody, responses }) => {
        const body = requestBody?.content["application/json"];
        const answer = (responses[200] ?? responses[202]).content["application/json"];
        return [
          `${operationId}: ${path}`,
          ...parameters.flatMap((parameter) => fieldsOf(parameter.schema, `${parameter.in}.${parameter.name}`)),
          ...(body ? fieldsOf(body.schema, "body") : []),
          ...(answer ? fieldsOf(answer.schema, "answer") : []),
        ];
      }),
    );
  const metrics = prometheusRegistry(status, 1).getMetricsAsArray();
  await expectReport("routes", [
    ...routesOf("cei run", vi.mocked(listen).mock.calls[0][0]),
    ...routesOf("cei ledger", createLedgerApp({}, {}, undefined)),
    ...operationsOf(openApiDocument(false)),
    ...routesOf(
      "cei payments",
      createPaymentsApp({}, () => ""),
    ),
    ...operationsOf(paymentsDocument()),
    ...metrics.map(({ name, type, labelNames }) => `${type}: ${name}{${labelNames}}`),
  ]);
});

// CloudFormation replaces a resource whose logical id changes, and the new one is empty.
test("the logical ids of the resources that hold data", async () => {
  const stack = new Stack(createApp(), "Stack");
  const indexer = new ChainEventIndexer(stack, "Indexer", PROPS);
  const code = Code.fromInline("//");
  const handler = new LambdaFunction(stack, "Handler", {
    code,
    handler: "index.handler",
    runtime: Runtime.NODEJS_24_X,
    timeout: Duration.minutes(1),
  });
  const recordTypes = ["Withdrawal"];
  new Consumer(stack, "Consumer", { indexer, name: "consumer", recordTypes });
  new EventRouter(stack, "Router", { indexer, name: "router", recordTypes, handler });
  const secret = Secret.fromSecretNameV2(stack, "Secret", "secret");
  const vpc = new Vpc(stack, "Vpc", { maxAzs: 1 });
  const database = { databaseSecret: secret, databaseCertificates: "public" };
  new Ledger(stack, "Ledger", { indexer, chainId: 1, rpcSecret: secret, ...database, vpc });
  new Payments(stack, "Payments", { indexers: [indexer], webhookUrl: "https://shop.example.com/webhook" });
  const kept = synthesize(stack).all.filter(({ type }) =>
    /::(Table|Topic|Queue|Parameter|Bucket|Secret|Url)$/.test(type),
  );
  const lines = kept.map(({ type, id, TopicName, QueueName, Name }) => [type, id, TopicName ?? QueueName ?? Name]);
  await expectReport("resources", lines.map((words) => words.join(" ").trim()).sort());
});
