import { type IEventBus, Rule } from "aws-cdk-lib/aws-events";
import { SnsTopic } from "aws-cdk-lib/aws-events-targets";
import { Grant, ServicePrincipal } from "aws-cdk-lib/aws-iam";
import { type ITopic, Topic } from "aws-cdk-lib/aws-sns";
import { EmailSubscription } from "aws-cdk-lib/aws-sns-subscriptions";
import type { Construct } from "constructs";
import { awsName, type Broker, brokerArn } from "../lib/protocol/topics.ts";
import type { IndexerContext } from "./props.ts";
import { addToTopicPolicy, retainedTopic } from "./retained-topic.ts";

const SOURCE = "chain-event-indexer";

const alertTopicName = (prefix: string): string => `${awsName(prefix)}_alerts`;

/** An indexer's alert topic, for the alarms of a consumer in any stack or account. */
export function importAlertTopic(scope: Construct, id: string, indexer: { broker: Broker; prefix: string }): ITopic {
  return Topic.fromTopicArn(scope, id, `${brokerArn(indexer.broker)}:${alertTopicName(indexer.prefix)}`);
}

/** One topic for all that an operator should hear of: the indexer's alerts on EventBridge, and the alarms. */
export function addAlertTopic(scope: Construct, context: IndexerContext, bus: IEventBus, email?: string): ITopic {
  const { prefix, broker, liveRole, queryRole, consumerAccounts, existing } = context;
  // The indexer's key is not used here, since a disabled or misconfigured key would silence the alarm about it.
  const topic = retainedTopic(scope, "Topic", { topicName: alertTopicName(prefix), existing });
  if (email) topic.addSubscription(new EmailSubscription(email));
  addToTopicPolicy(topic, {
    sid: "AlarmsPublish",
    principals: [new ServicePrincipal("cloudwatch.amazonaws.com")],
    actions: ["sns:Publish"],
    conditions: { StringEquals: { "aws:SourceAccount": [broker.account, ...consumerAccounts] } },
  });
  const conditions = { StringEquals: { "events:source": SOURCE } };
  for (const grantee of [liveRole, queryRole]) {
    Grant.addToPrincipal({ grantee, actions: ["events:PutEvents"], resourceArns: [bus.eventBusArn], conditions });
  }
  // The event is forwarded unchanged, since an input transformer does not escape the quotes that a message may hold.
  new Rule(scope, "Rule", {
    description: `Operator alerts of ${prefix}`,
    eventBus: bus,
    eventPattern: { source: [SOURCE], detail: { prefix: [prefix] } },
    targets: [new SnsTopic(topic, { authorizeUsingRole: true })],
  });
  return topic;
}
