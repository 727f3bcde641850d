import { randomUUID } from "node:crypto";
import { CreateTopicCommand, SubscribeCommand } from "@aws-sdk/client-sns";
import { CreateQueueCommand, DeleteMessageCommand, type Message, ReceiveMessageCommand } from "@aws-sdk/client-sqs";
import { queueArn } from "../aws/queue-policy.ts";
import type { EventRecord } from "../protocol/record.ts";
import { snsName } from "../protocol/topics.ts";
import type { Aws } from "./aws.ts";

export type Delivery = {
  /** The body as it was sent, and parsed. */
  text: string;
  body: { records?: EventRecord[]; [field: string]: unknown };
  attributes: Record<string, string | undefined>;
  /** The message group: the topic's name, or a reply's request id. */
  group: string | undefined;
};

export type Subscription = {
  queueUrl: string;
  /** Takes what is waiting off the queue, and gives only that. */
  receive(): Promise<Delivery[]>;
  /** Takes what is waiting, and gives every message so far in the order of arrival. */
  messages(): Promise<Delivery[]>;
  /** The records of `messages()`, repeats included. */
  records(): Promise<EventRecord[]>;
};

function toDelivery({ Body: text = "", MessageAttributes = {}, Attributes }: Message): Delivery {
  const entries = Object.entries(MessageAttributes).map(([name, { StringValue }]) => [name, StringValue]);
  return { text, body: JSON.parse(text), attributes: Object.fromEntries(entries), group: Attributes?.MessageGroupId };
}

/** A new FIFO queue that gets the FIFO topics of these logical names by raw delivery. Missing topics are created. */
export async function subscribe({ sns, sqs, broker }: Aws, topics: string[]): Promise<Subscription> {
  const QueueName = `sandbox-${randomUUID()}.fifo`;
  const Endpoint = queueArn(broker, QueueName);
  const { QueueUrl = "" } = await sqs.send(new CreateQueueCommand({ QueueName, Attributes: { FifoQueue: "true" } }));
  const raw = { Protocol: "sqs", Endpoint, Attributes: { RawMessageDelivery: "true" } };
  for (const topic of topics) {
    const { TopicArn } = await sns.send(
      new CreateTopicCommand({ Name: snsName(topic), Attributes: { FifoTopic: "true" } }),
    );
    await sns.send(new SubscribeCommand({ TopicArn, ...raw }));
  }
  return readQueue(sqs, QueueUrl);
}

/** Reads a queue that has raw subscriptions already. */
export function readQueue(sqs: Aws["sqs"], QueueUrl: string): Subscription {
  const delivered: Delivery[] = [];

  async function receive(): Promise<Delivery[]> {
    const taken: Delivery[] = [];
    for (;;) {
      const { Messages = [] } = await sqs.send(
        new ReceiveMessageCommand({
          QueueUrl,
          MaxNumberOfMessages: 10,
          MessageAttributeNames: ["All"],
          MessageSystemAttributeNames: ["MessageGroupId"],
        }),
      );
      if (Messages.length === 0) return taken;
      const batch = Messages.map(toDelivery);
      taken.push(...batch);
      delivered.push(...batch);
      for (const { ReceiptHandle } of Messages) await sqs.send(new DeleteMessageCommand({ QueueUrl, ReceiptHandle }));
    }
  }

  const messages = (): Promise<Delivery[]> => receive().then(() => [...delivered]);
  const records = async (): Promise<EventRecord[]> => (await messages()).flatMap(({ body }) => body.records ?? []);
  return { queueUrl: QueueUrl, receive, messages, records };
}
