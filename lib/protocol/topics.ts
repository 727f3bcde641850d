import { RECORD_TYPES } from "./record.ts";

/** The AWS account and region that hold the topics. */
export type Broker = { partition: string; region: string; account: string };

/** Reads `arn:aws:sns:REGION:ACCOUNT`. */
export function parseBroker(text: string): Broker | undefined {
  const [, partition, region, account] =
    /^arn:(aws[a-z-]*):sns:([a-z0-9-]+):(\d{12}):?$/.exec(text.trim().toLowerCase()) ?? [];
  return partition && region && account ? { partition, region, account } : undefined;
}

export const brokerArn = ({ partition, region, account }: Broker): string =>
  `arn:${partition}:sns:${region}:${account}`;

/** A logical name: what SNS allows, and dots. */
export const LOGICAL_NAME = /^[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*$/;

/** Queue names are built from the prefix, and SQS allows them 80 characters. */
export const MAX_PREFIX_LENGTH = 64;

const kebab = (name: string): string =>
  name
    .replace(/([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])/g, "$1$3-$2$4")
    .replace(/[_$]/g, "-")
    .toLowerCase();

/** The logical name of a record type's topic: `Withdrawal`, `Undecoded`, or a further contract's `vault.Paid`. */
export function recordTopic(prefix: string, recordType: string): string {
  const [contract = "", event] = recordType.split(".");
  return event === undefined ? `${prefix}.${kebab(recordType)}` : `${prefix}.contract.${contract}.${kebab(event)}`;
}

export const checkpointTopic = (prefix: string): string => `${prefix}.checkpoint`;
export const retractionTopic = (prefix: string): string => `${prefix}.retraction`;
export const responseTopic = (prefix: string): string => `${prefix}.historical-query-response`;
export const requestTopic = (prefix: string): string => `${prefix}.historical-query-request`;

/** Every topic that live indexing writes to. `contractTypes` are the record types of further contracts. */
export const liveTopics = (
  prefix: string,
  contractTypes: readonly string[] = [],
  builtInTypes: readonly string[] = RECORD_TYPES,
): string[] => [
  ...[...builtInTypes, "Undecoded", ...contractTypes].map((type) => recordTopic(prefix, type)),
  checkpointTopic(prefix),
  retractionTopic(prefix),
];

/** SNS and SQS forbid dots in names. */
export const awsName = (logical: string): string => logical.replaceAll(".", "_");

/** The name in SNS. Every topic is FIFO but the request topic. */
export const snsName = (logical: string): string =>
  awsName(logical) + (logical.endsWith(requestTopic("")) ? "" : ".fifo");

export const topicArn = (broker: Broker, logical: string): string => `${brokerArn(broker)}:${snsName(logical)}`;

/** The `aws:SourceArn` of a queue's policy. SQS allows it 8 KiB, so further contracts' topics share one wildcard. */
export const sourceArns = (broker: Broker, topics: readonly string[]): string[] => [
  ...new Set(topics.map((topic) => topicArn(broker, topic.replace(/\.contract\.[^.]+\.[^.]+$/, ".contract.*")))),
];

/** The standard queue behind the request topic, and its dead-letter queue. */
export const requestQueue = (prefix: string): string => `${awsName(prefix)}_queries`;
export const requestDeadLetterQueue = (prefix: string): string => `${requestQueue(prefix)}-dead`;

/** A request that has been received this often goes to the dead-letter queue. */
export const MAX_RECEIVES = 4;
