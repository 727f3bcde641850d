import { Metrics, MetricUnit } from "@aws-lambda-powertools/metrics";
import * as z from "zod";
import { systemClock as clock } from "../lib/async/clock.ts";
import { dynamoClient } from "../lib/aws/dynamodb.ts";
import { type Queue, sqsClient, sqsQueue } from "../lib/aws/sqs.ts";
import { sendMessage } from "../lib/aws/work-queue.ts";
import type { Payments } from "../lib/payments/index.ts";
import { PAYMENTS_SERVICE, type PaymentsMetric } from "../lib/payments/metric-names.ts";
import { paymentsTable } from "../lib/payments/store/table.ts";
import { createLogger } from "../lib/status/create-telemetry.ts";
import { METRIC_NAMESPACE } from "../lib/status/metric-names.ts";
import { keepSecret } from "./keep-secret.ts";
import { paymentsVariables } from "./payments-variables.ts";
import { type Environment, readVariables } from "./read-variables.ts";

const { CEI_TOPIC_PREFIX, CEI_PAYMENTS_DSN, CEI_LOG_LEVEL } = paymentsVariables;
const shared = {
  CEI_TOPIC_PREFIX,
  CEI_PAYMENTS_DSN,
  CEI_LOG_LEVEL,
  AWS_REGION: z.string(),
  CEI_WEBHOOK_QUEUE_URL: z.string().optional(),
};

/** Nothing here polls, and a call that hangs must leave time to repeat it. */
const SQS_TIMEOUT_MS = 5000;

export type WiredPayments = {
  payments: Payments;
  webhookQueue: Pick<Queue, "hide">;
  secret<Value>(name: keyof typeof paymentsVariables, schema: z.ZodType<Value>): () => Promise<Value>;
  count(metric: PaymentsMetric): void;
};

/** What the functions of the `Payments` construct share, from the variables that it sets. */
export function wirePayments(environment: Environment): WiredPayments {
  const config = readVariables(shared, environment);
  const { AWS_REGION: region, CEI_PAYMENTS_DSN: tableName, CEI_WEBHOOK_QUEUE_URL: queueUrl = "" } = config;
  const log = createLogger(config.CEI_LOG_LEVEL);
  const sqs = sqsClient(region, {}, SQS_TIMEOUT_MS);
  const table = paymentsTable(dynamoClient(region), tableName);
  const enqueue = queueUrl ? (id: string) => sendMessage(sqs, queueUrl, id) : undefined;
  const defaultDimensions = { table: tableName };
  const metrics = new Metrics({ namespace: METRIC_NAMESPACE, serviceName: PAYMENTS_SERVICE, defaultDimensions });
  return {
    payments: { table, prefixes: config.CEI_TOPIC_PREFIX, enqueue, clock, log },
    webhookQueue: sqsQueue(sqs, queueUrl),
    secret: (name, schema) => keepSecret(name, schema, { environment, region, clock, log }),
    count: (metric) => void metrics.singleMetric().addMetric(metric, MetricUnit.Count, 1),
  };
}
