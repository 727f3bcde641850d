import { CfnOutput } from "aws-cdk-lib";
import type { IAlarm } from "aws-cdk-lib/aws-cloudwatch";
import type { ITable } from "aws-cdk-lib/aws-dynamodb";
import { Grant, type IRole } from "aws-cdk-lib/aws-iam";
import { FunctionUrlAuthType } from "aws-cdk-lib/aws-lambda";
import type { ISecret } from "aws-cdk-lib/aws-secretsmanager";
import type { IQueue } from "aws-cdk-lib/aws-sqs";
import { Construct } from "constructs";
import { MONEY_TYPES } from "../lib/payments/chain/incoming.ts";
import { PAYMENTS_SERVICE, type PaymentsMetric } from "../lib/payments/metric-names.ts";
import { PAYMENTS_TABLE } from "../lib/payments/store/table.ts";
import { awsName } from "../lib/protocol/topics.ts";
import { importAlertTopic } from "./alert-topic.ts";
import { consumerQueues } from "./consumer-queues.ts";
import type { IndexerBase } from "./indexer-base.ts";
import { type PaymentsContext, paymentsFunction, secretFor, VISIBILITY_TIMEOUT } from "./payments-function.ts";
import { type PaymentsProps, paymentsProblems } from "./payments-props.ts";
import { addWebhooks } from "./payments-webhooks.ts";
import { refuse } from "./refuse.ts";
import { indexedTable } from "./retained-table.ts";
import { metricsOf, runbookAlarm } from "./runbook-alarm.ts";

/**
 * Invoices, watched wallets and signed webhooks, on Lambda with no VPC. The stack's outputs have the API's URL, and the
 * commands that print its token and the webhook secret.
 *
 * @example
 * new Payments(stack, "Payments", { indexers: [indexer], webhookUrl: "https://shop.example.com/webhook" });
 */
export class Payments extends Construct {
  /** Of the API and the page. It ends in a slash. */
  readonly url: string;
  /** Holds the invoices, wallets and events, and outlives the stack. */
  readonly table: ITable;
  readonly tokenSecret: ISecret;
  /** Undefined without a webhook URL. */
  readonly webhookSecret: ISecret | undefined;
  /** A `Consumer`'s for each chain, and those on work that is held up, on the API and on the webhooks. */
  readonly alarms: readonly IAlarm[];
  readonly #webhookQueue: IQueue | undefined;

  constructor(scope: Construct, id: string, props: PaymentsProps) {
    super(scope, id);
    refuse(this.node.path, paymentsProblems(props));
    const { indexers } = props;
    const table = indexedTable(this, PAYMENTS_TABLE);
    this.table = table;

    const notify = importAlertTopic(this, "Alerts", indexers[0] as IndexerBase);
    const environment: Record<string, string> = {
      CEI_PAYMENTS_DSN: `dynamodb://${table.tableName}`,
      CEI_TOPIC_PREFIX: indexers.map(({ prefix }) => prefix).join(),
    };
    const context = { table, environment, notify };
    const hasUrl = props.webhookUrl || props.webhookUrlSecret;
    const webhooks = hasUrl ? addWebhooks(new Construct(this, "Webhooks"), context, props) : undefined;
    this.webhookSecret = webhooks?.secret;
    this.#webhookQueue = webhooks?.queue;
    if (webhooks) environment.CEI_WEBHOOK_QUEUE_URL = webhooks.queue.queueUrl;

    const api = new Construct(this, "Api");
    this.tokenSecret = secretFor(api, "The bearer token of the payments API", props.tokenSecret);
    const { url, alarms } = this.#addApi(api, context, props);
    this.url = url;

    const chains = indexers.flatMap((indexer) => this.#addChain(indexer, context, props));
    const heldUp = runbookAlarm(this, "HeldUp", {
      metric: metricsOf<PaymentsMetric>({ service: PAYMENTS_SERVICE, table: table.tableName })("HeldUp", "Sum", 5),
      // Many invoices that cannot expire are looked at less often than once a period.
      datapointsToAlarm: 3,
      evaluationPeriods: 12,
      advice: `Work of ${this.node.path} keeps failing, or an invoice cannot expire. Read the logs of its chains' functions.`,
      entry: "Payments held up",
      notify,
    });
    this.alarms = [...chains, heldUp, ...alarms, ...(webhooks?.alarms ?? [])];
  }

  /** Lets a role read and write the table, and queue events. */
  #grantWork(grantee: IRole): void {
    const actions = ["dynamodb:GetItem", "dynamodb:PutItem", "dynamodb:DeleteItem", "dynamodb:Query"];
    Grant.addToPrincipal({ grantee, actions, resourceArns: [this.table.tableArn] });
    this.#webhookQueue?.grant(grantee, "sqs:SendMessage");
  }

  #addApi(scope: Construct, context: PaymentsContext, props: PaymentsProps): { url: string; alarms: IAlarm[] } {
    const { table, environment, notify } = context;
    const { handler, role } = paymentsFunction(scope, {
      entry: "payments-api",
      description: "Serves the payments API and page",
      memorySize: 1024,
      environment,
      secrets: { CEI_PAYMENTS_TOKEN: this.tokenSecret },
      ...(props.apiConcurrency && { reservedConcurrentExecutions: props.apiConcurrency }),
    });
    this.#grantWork(role);
    const resourceArns = [`${table.tableArn}/index/${PAYMENTS_TABLE.index}`];
    Grant.addToPrincipal({ grantee: role, actions: ["dynamodb:Query"], resourceArns });

    // The function checks the bearer token itself, so that a caller needs no AWS credentials.
    const { url } = handler.addFunctionUrl({ authType: FunctionUrlAuthType.NONE });
    new CfnOutput(scope, "Url", { description: "The payments API and page", value: url });

    // A failure that the function answers with a 503 is not among Lambda's own errors.
    const metrics = { Errors: "Url5xxCount", Throttles: "Throttles" };
    const alarms = Object.entries(metrics).map(([id, metricName]) =>
      runbookAlarm(scope, id, {
        metric: handler.metric(metricName, { statistic: "Sum" }),
        datapointsToAlarm: 2,
        evaluationPeriods: 12,
        advice: `Requests to ${scope.node.path} fail or are throttled. Read the function's log.`,
        entry: "Payments API errors",
        notify,
      }),
    );
    return { url, alarms };
  }

  #addChain(indexer: IndexerBase, { environment }: PaymentsContext, props: PaymentsProps): IAlarm[] {
    const { name = "payments", memoryMiB = 1024, finalityDepth } = props;
    const scope = new Construct(this, `Chain-${awsName(indexer.prefix)}`);
    const recordTypes = MONEY_TYPES.filter((type) => indexer.recordTypes.includes(type));
    const queues = consumerQueues(scope, { indexer, name, recordTypes, visibilityTimeout: VISIBILITY_TIMEOUT });
    const { handler, role } = paymentsFunction(scope, {
      entry: "payments-chain",
      description: `Counts the payments of ${indexer.prefix}`,
      memorySize: memoryMiB,
      environment: {
        ...environment,
        ...queues.environment,
        CEI_PAYMENTS_CHAIN: indexer.prefix,
        CEI_PAYMENTS_TYPES: recordTypes.join(),
        ...(finalityDepth !== undefined && { CEI_PAYMENTS_FINALITY_DEPTH: String(finalityDepth) }),
      },
    });
    queues.grant(role);
    this.#grantWork(role);
    return [...queues.alarms, queues.invoke(handler)];
  }
}
