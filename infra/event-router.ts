import { CfnOutput, Stack } from "aws-cdk-lib";
import type { IAlarm } from "aws-cdk-lib/aws-cloudwatch";
import type { ITable } from "aws-cdk-lib/aws-dynamodb";
import { Grant } from "aws-cdk-lib/aws-iam";
import type { Function as HandlerFunction } from "aws-cdk-lib/aws-lambda";
import type { ITopic } from "aws-cdk-lib/aws-sns";
import { Construct } from "constructs";
import { EXHAUSTED, HELD_UP, ROUTER_SERVICE, ROUTER_TABLE } from "../lib/router/resources.ts";
import { importAlertTopic } from "./alert-topic.ts";
import { Consumer, type ConsumerProps } from "./consumer-construct.ts";
import { indexedTable } from "./retained-table.ts";
import { metricsOf, runbookAlarm } from "./runbook-alarm.ts";

export type EventRouterProps = Pick<ConsumerProps, "indexer" | "name" | "recordTypes"> & {
  /** A function made with `createRouterHandler`. Grant it the topic or bus that it publishes to. */
  readonly handler: HandlerFunction;
  /** Receives the router's own two alarms. @default the indexer's alert topic */
  readonly alertTopic?: ITopic;
};

/**
 * An event router on Lambda: a `Consumer`, the table of processing records, and alarms. docs/router.md describes it.
 *
 * @example
 * new EventRouter(stack, "Market", { indexer, name: "market", recordTypes: ["market.Sold"], handler });
 */
export class EventRouter extends Construct {
  /** Has the queue, and the table of the position. */
  readonly consumer: Consumer;
  /** Holds the processing records. */
  readonly table: ITable;
  /** One fires when an event runs out of retries, and one for as long as routing is held up. The consumer has more. */
  readonly alarms: readonly IAlarm[];

  constructor(scope: Construct, id: string, { indexer, name, recordTypes, handler, alertTopic }: EventRouterProps) {
    super(scope, id);
    this.consumer = new Consumer(this, "Consumer", { indexer, name, recordTypes, handler });

    const table = indexedTable(this, ROUTER_TABLE);
    this.table = table;
    Grant.addToPrincipal({
      grantee: handler,
      actions: ["dynamodb:GetItem", "dynamodb:PutItem", "dynamodb:DeleteItem", "dynamodb:Query"],
      resourceArns: [table.tableArn, `${table.tableArn}/index/${ROUTER_TABLE.index}`],
    });
    handler.addEnvironment("CEI_ROUTER_NAME", name);
    handler.addEnvironment("CEI_ROUTER_TABLE", table.tableName);
    new CfnOutput(this, "Operate", {
      description: "Points `cei router` at this router",
      value: `export AWS_REGION=${Stack.of(this).region} CEI_ROUTER_NAME=${name} CEI_ROUTER_TABLE=${table.tableName}`,
    });

    const notify = alertTopic ?? importAlertTopic(this, "Alerts", indexer);
    const metric = metricsOf({ service: ROUTER_SERVICE, router: name });
    const runbook = { entry: "Failures", page: "router", notify };
    this.alarms = [
      runbookAlarm(this, EXHAUSTED, {
        ...runbook,
        metric: metric(EXHAUSTED, "Sum", 5),
        advice: `An event of the router ${name} has run out of retries. Run \`cei router list\`, fix the cause, then \`cei router retry\`.`,
      }),
      runbookAlarm(this, HELD_UP, {
        ...runbook,
        metric: metric(HELD_UP, "Minimum", 5),
        advice: `The router ${name} has been held up for five minutes. Run \`cei router list\`, and read the errors in its log.`,
      }),
    ];
  }
}
