import { regionOf } from "../aws/client-options.ts";
import { dynamoClient } from "../aws/dynamodb.ts";
import type { Subscription } from "./connection.ts";
import { dynamoStore } from "./dynamo-store.ts";
import type { Store } from "./position-store.ts";

function read(env: Record<string, string | undefined>, name: string): string {
  const value = env[name]?.trim();
  if (!value) throw new Error(`${name} is not set: the Consumer construct's \`environment\` holds it`);
  return value;
}

export const subscriptionIn = (env: Record<string, string | undefined>): Subscription => ({
  queueUrl: read(env, "CEI_CONSUMER_QUEUE_URL"),
  requestTopicArn: read(env, "CEI_CONSUMER_REQUEST_TOPIC_ARN"),
  replyTopic: read(env, "CEI_CONSUMER_REPLY_TOPIC"),
  replyQueueUrl: read(env, "CEI_CONSUMER_REPLY_QUEUE_URL"),
});

/**
 * The subscription and the store that the `Consumer` construct has made, from the variables that it sets.
 *
 * @example
 * export const handler = createHandler({ ...fromEnvironment(process.env), recordTypes, onRecord });
 */
export function fromEnvironment(env: Record<string, string | undefined>): { subscription: Subscription; store: Store } {
  const subscription = subscriptionIn(env);
  const client = dynamoClient(regionOf(subscription.requestTopicArn));
  const store = dynamoStore({ table: read(env, "CEI_CONSUMER_TABLE"), id: subscription.replyTopic, client });
  return { subscription, store };
}
