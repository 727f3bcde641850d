import { Metrics, MetricUnit } from "@aws-lambda-powertools/metrics";
import { type Clock, systemClock } from "../async/clock.ts";
import { scopeFor } from "../async/timeout.ts";
import type { AwsSettings } from "../aws/client-options.ts";
import type { Delivery } from "../aws/sqs.ts";
import { describeError } from "../errors/describe-error.ts";
import { METRIC_NAMESPACE } from "../status/metric-names.ts";
import { type Connection, connect, postponeMs, type Subscription } from "./connection.ts";
import { createConsumer } from "./create-consumer.ts";
import { CONSUMER_SERVICE, LAG } from "./names.ts";
import type { AnyRecordType, ConsumerOptions } from "./options.ts";
import { lagOf, trackingOf } from "./stream-progress.ts";

/** New work may begin only in this share of an invocation. */
const WORKING_SHARE = 0.8;

export type HandlerOptions<Type extends AnyRecordType, Transaction = undefined> = ConsumerOptions<Type, Transaction> & {
  subscription: Subscription;
  aws?: AwsSettings;
};

type SqsRecord = {
  messageId: string;
  receiptHandle: string;
  body: string;
  attributes: { ApproximateReceiveCount: string };
  messageAttributes: Record<string, { stringValue?: string }>;
};

/** An event without `Records`, such as a schedule's, lets the consumer repair and notice silence. */
export type Handler = (
  event: { Records?: SqsRecord[] },
  context: { getRemainingTimeInMillis(): number },
) => Promise<{ batchItemFailures: { itemIdentifier: string }[] }>;

const toDelivery = (record: SqsRecord): Delivery => ({
  id: record.messageId,
  body: record.body,
  attributes: Object.fromEntries(Object.entries(record.messageAttributes).map(([name, at]) => [name, at.stringValue])),
  receipt: record.receiptHandle,
  receives: Number(record.attributes.ApproximateReceiveCount),
});

/**
 * A Lambda handler for the consumer's queue. Its event source must report batch item failures.
 *
 * @example
 * export const handler = createHandler({ ...fromEnvironment(process.env), recordTypes: ["Withdrawal"], onRecord });
 */
export function createHandler<Type extends AnyRecordType, Transaction = undefined>(
  options: HandlerOptions<Type, Transaction>,
): Handler {
  const { subscription, aws } = options;
  const connection = connect(subscription, aws);
  const defaultDimensions = { consumer: subscription.replyTopic };
  const metrics = new Metrics({ namespace: METRIC_NAMESPACE, serviceName: CONSUMER_SERVICE, defaultDimensions });
  // A repair that keeps failing may leave nothing in the queue, where no alarm of SQS's would see it.
  const onLag = (ms: number): void => void metrics.singleMetric().addMetric(LAG, MetricUnit.Seconds, ms / 1000);
  const invoke = createInvoker(options, { ...connection, clock: systemClock, onLag });
  return async ({ Records = [] }, context) => {
    const held = await invoke(Records.map(toDelivery), context.getRemainingTimeInMillis());
    return { batchItemFailures: held.map(({ id }) => ({ itemIdentifier: id })) };
  };
}

/**
 * The handler over any queue and clock. An invocation gives back the messages that must come again, and may overlap
 * those of other instances. One without messages calls `onLag` with how long the consumer has been behind.
 */
export function createInvoker<Type extends AnyRecordType, Transaction>(
  options: ConsumerOptions<Type, Transaction>,
  { queue, channel, clock, onLag }: Connection & { clock: Clock; onLag?(ms: number): void },
): (deliveries: Delivery[], remainingMs: number) => Promise<Delivery[]> {
  const { turn, journal, lock, log } = createConsumer(options, { channel, clock, awakeSince: 0 });

  return async (deliveries, remainingMs) => {
    const until = clock.now() + remainingMs;
    using working = scopeFor(clock, remainingMs * WORKING_SHARE);
    const { signal } = working;
    let held = deliveries;
    try {
      held = (await lock.run(until, signal, () => turn(deliveries, signal)))?.held ?? deliveries;
      const { progress } = deliveries.length === 0 ? await journal.read() : {};
      if (progress) onLag?.(lagOf(progress, trackingOf(options), clock.now()));
      return held;
    } finally {
      // Left alone, they would wait out the queue's visibility timeout, which is several times the function's.
      await queue.postpone(held, postponeMs(held)).catch((error: unknown) => {
        log.warn("Held messages will come again late", { error: describeError(error) });
      });
    }
  };
}
