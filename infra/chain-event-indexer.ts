import { CfnOutput, Stack } from "aws-cdk-lib";
import type { IAlarm } from "aws-cdk-lib/aws-cloudwatch";
import { type ITable, Table } from "aws-cdk-lib/aws-dynamodb";
import { EventBus } from "aws-cdk-lib/aws-events";
import { Role, ServicePrincipal } from "aws-cdk-lib/aws-iam";
import type { IKey } from "aws-cdk-lib/aws-kms";
import type { IBucket } from "aws-cdk-lib/aws-s3";
import type { ITopic } from "aws-cdk-lib/aws-sns";
import { StringParameter } from "aws-cdk-lib/aws-ssm";
import { Construct, type IConstruct } from "constructs";
import { DEPLOYMENT_FORMAT, deploymentParameter } from "../config/deployment-parameter.ts";
import { type BuiltInType, type ChainId, familyOf, isSui } from "../lib/protocol/chain.ts";
import { type Broker, brokerArn, liveTopics } from "../lib/protocol/topics.ts";
import { addAlertTopic } from "./alert-topic.ts";
import { addArchive } from "./archive-bucket.ts";
import { chainVariables } from "./chain-variables.ts";
import { addFargateHost } from "./fargate-host.ts";
import { findSecret, secretId } from "./find-secret.ts";
import { furtherContracts } from "./further-contracts.ts";
import { ImportedIndexer, type IndexerAttributes } from "./imported-indexer.ts";
import { IndexerBase } from "./indexer-base.ts";
import { addIndexerTopics, type IndexerTopics } from "./indexer-topics.ts";
import { addLambdaHost } from "./lambda-host.ts";
import { addMonitoring } from "./monitoring.ts";
import { propProblems } from "./prop-problems.ts";
import type { ChainEventIndexerProps } from "./props.ts";
import { addQueryFunction } from "./query-function.ts";
import { type Problem, refuse } from "./refuse.ts";
import { grantItem, retainedTable } from "./retained-table.ts";
import { SubscriptionWait } from "./subscription-wait.ts";

/**
 * Follows one chain and publishes its confirmed payments to SNS. docs/deployment.md describes what it makes.
 *
 * @example
 * const indexer = new ChainEventIndexer(stack, "Mainnet", {
 *   chainId: 1,
 *   prefix: "stack.mainnet",
 *   startBlock: 24_000_000,
 *   rpcSecret: "cei/mainnet",
 *   basicData: "https://data.example.com/mainnet",
 * });
 * indexer.subscribe(queue, { recordTypes: ["PermittedTransfer"] });
 */
export class ChainEventIndexer<Id extends ChainId = number> extends IndexerBase {
  /** An indexer that another app deploys, in this account or in one that lists this among its `consumerAccounts`. */
  static fromAttributes(scope: Construct, id: string, attributes: IndexerAttributes): IndexerBase {
    return new ImportedIndexer(scope, id, attributes);
  }

  readonly chainId: Id;
  readonly recordTypes: readonly BuiltInType[];
  readonly prefix: string;
  readonly broker: Broker;
  readonly encryptionKey: IKey | undefined;
  /** Holds the cursor. */
  readonly table: ITable;
  /** Holds the archive, unless that is turned off. */
  readonly archiveBucket: IBucket | undefined;
  /** Gets every alarm and operator alert. Subscribe a pager or a chat channel to it. */
  readonly alertTopic: ITopic;
  readonly alarms: readonly IAlarm[];
  readonly #topics: IndexerTopics;
  /** The resource whose deployment starts live indexing, or changes it. */
  readonly #runner: IConstruct;
  #wait: SubscriptionWait | undefined;

  constructor(scope: Construct, id: string, props: ChainEventIndexerProps<Id>) {
    super(scope, id);
    const { values, problems } = chainVariables(props);
    const family = familyOf(props.chainId);
    const contracts = furtherContracts(props.contracts, family);
    refuse(this.node.path, [...problems, contracts.problem, ...propProblems(props)]);

    const { chainId, prefix, host = "lambda", memoryMiB = 512, maxLagBlocks = 50, encryptionKey: key } = props;
    const stack = Stack.of(this);
    const broker = { partition: stack.partition, region: stack.region, account: stack.account };
    const { recordTypes } = family;
    this.chainId = chainId;
    this.recordTypes = recordTypes;
    this.prefix = prefix;
    this.broker = broker;
    this.encryptionKey = key;
    const { table = retainedTable(this, { encryptionKey: key }) } = props;
    this.table = typeof table === "string" ? Table.fromTableName(this, "Table", table) : table;

    const role = (name: string, service: string): Role =>
      new Role(this, name, { assumedBy: new ServicePrincipal(`${service}.amazonaws.com`) });
    const liveRole = role("LiveRole", host === "lambda" ? "lambda" : "ecs-tasks");
    const queryRole = role("QueryRole", "lambda");
    const secret = findSecret(this, "RpcSecret", props.rpcSecret);
    secret.grantRead(liveRole);
    secret.grantRead(queryRole);
    grantItem(this.table, liveRole, ["dynamodb:GetItem", "dynamodb:PutItem"], `${chainId}#${prefix}`);
    grantItem(this.table, queryRole, ["dynamodb:GetItem"], `${chainId}#${prefix}`);

    // These ids are in the logical ids of the resources below them, so CloudFormation would replace those on a change.
    const child = (name: string): Construct => new Construct(this, name);
    const { consumerAccounts = [], existingTopics = [], replyTopics: replyNames } = props;
    const existing = existingTopics.map((topic) => topic.trim().replace(/^.*:/, ""));
    const context = { prefix, recordTypes, broker, liveRole, queryRole, key, consumerAccounts, existing };
    this.#topics = addIndexerTopics(child("Topics"), context, { contractTypes: contracts.recordTypes, replyNames });

    const bus = props.eventBus ?? EventBus.fromEventBusName(this, "Bus", "default");
    const alerts = child("Alerts");
    const notify = addAlertTopic(alerts, context, bus, props.alertEmail);
    this.alertTopic = notify;

    const archive = addArchive(child("Archive"), context, props);
    this.archiveBucket = archive?.bucket;

    const variables = {
      ...values,
      ...(archive && { CEI_ARCHIVE: archive.url }),
      CEI_MQ_BROKERS: brokerArn(broker),
      CEI_CURSOR_STORE_DSN: `dynamodb://${this.table.tableName}`,
      CEI_RPC_SECRET: secretId(secret),
    };
    // The two ways to list tokens exclude each other, so the other is cleared from the operator's own environment.
    const cleared = {
      ...((values.CEI_TOKENS || isSui(chainId)) && { CEI_BASIC_DATA_SERVICE_URL: "" }),
      ...(!values.CEI_TOKENS && { CEI_TOKENS: "" }),
    };
    new StringParameter(this, "Variables", {
      parameterName: deploymentParameter(prefix),
      description: `Read by cei when CEI_DEPLOYMENT is ${prefix}`,
      stringValue: stack.toJsonString({ formatVersion: DEPLOYMENT_FORMAT, variables: { ...variables, ...cleared } }),
    });
    new CfnOutput(this, "Operate", {
      description: "Points the cei commands at this deployment",
      value: `export AWS_REGION=${broker.region} CEI_DEPLOYMENT=${prefix}`,
    });

    const environment = { ...variables, CEI_EVENT_BUS: bus.eventBusArn };
    const concurrency = props.queryConcurrency ?? 2;
    const topic = this.#topics.request;
    const queryAlarm = addQueryFunction(child("Queries"), context, { topic, environment, concurrency, notify });
    const hostProps = { role: liveRole, environment, memoryMiB, contracts: contracts.folder };
    const { service, logs } =
      host === "lambda"
        ? addLambdaHost(child("Lambda"), hostProps)
        : addFargateHost(child("Fargate"), { ...hostProps, ...props.fargate, command: "run" });
    // EventBridge drops an event that no rule matches, and the first run alerts that it found no cursor.
    service.node.addDependency(alerts);
    this.#runner = service;
    const topics = liveTopics(prefix, contracts.recordTypes, recordTypes);
    this.alarms = addMonitoring(child("Monitoring"), { prefix, topics, maxLagBlocks, notify, logs, queryAlarm });
  }

  /** @internal */
  protected admit(subscriber: Construct, topics: readonly string[]): Problem[] {
    // A queue that is read without the library has no way to repair what was published before its subscription.
    if (Stack.of(subscriber) === Stack.of(this)) {
      this.#wait ??= new SubscriptionWait(this, "SubscriptionWait");
      this.#wait.add(subscriber, topics);
      this.#runner.node.addDependency(this.#wait);
    }
    return this.#topics.admit(subscriber, topics);
  }
}
