import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { Duration, Names } from "aws-cdk-lib";
import type { IAlarm } from "aws-cdk-lib/aws-cloudwatch";
import { Connections, type IConnectable, Port } from "aws-cdk-lib/aws-ec2";
import * as ecs from "aws-cdk-lib/aws-ecs";
import { EventBus, type IEventBus } from "aws-cdk-lib/aws-events";
import { Role, ServicePrincipal } from "aws-cdk-lib/aws-iam";
import { FilterPattern } from "aws-cdk-lib/aws-logs";
import type { ISecret } from "aws-cdk-lib/aws-secretsmanager";
import { Construct } from "constructs";
import { ledgerVariables } from "../config/ledger-variables.ts";
import { describeError } from "../lib/errors/describe-error.ts";
import { isSui } from "../lib/protocol/chain.ts";
import { brokerArn } from "../lib/protocol/topics.ts";
import { METRIC_NAMESPACE } from "../lib/status/metric-names.ts";
import type { AlertType } from "../lib/status/telemetry.ts";
import { importAlertTopic } from "./alert-topic.ts";
import { consumerQueues } from "./consumer-queues.ts";
import { addFargateHost } from "./fargate-host.ts";
import { secretId } from "./find-secret.ts";
import type { IndexerBase } from "./indexer-base.ts";
import type { FargateOptions } from "./props.ts";
import { type Problem, refuse } from "./refuse.ts";
import { runbookAlarm } from "./runbook-alarm.ts";

const SETTINGS = [
  "CEI_LEDGER_NAME",
  "CEI_LEDGER_WALLETS",
  "CEI_LEDGER_DRY_RUN",
  "CEI_LEDGER_FROM_BLOCK",
  "CEI_LEDGER_FINALITY_DEPTH",
  "CEI_LEDGER_RECONCILE_SECONDS",
  "CEI_LEDGER_RECONCILE_SAMPLE",
  "CEI_POLL_INTERVAL_SECONDS",
  "CEI_LOG_LEVEL",
] as const;

/** Give `vpc` or `cluster`: one from which the database, the node and the internet can be reached. */
export type LedgerProps = FargateOptions & {
  /** One from `fromAttributes` must have the ledger's name among its `replyTopics`. */
  readonly indexer: IndexerBase;
  readonly chainId: number;
  /** As the indexer's. Its node need not keep old state. */
  readonly rpcSecret: ISecret;
  /**
   * JSON with `host`, `port`, `username` and `password`, as a secret attached to an RDS database is.
   * After a rotation the ledger exits at its next new connection, and the new task gets the new password.
   */
  readonly databaseSecret: ISecret;
  /**
   * The path of a PEM file with the authority that signed the database's certificate, such as RDS's `global-bundle.pem`.
   * It is deployed with the task. Give `"public"` if a public authority signed it.
   * The connection uses TLS, and checks the certificate and the host name.
   */
  readonly databaseCertificates: string;
  /** @default "postgres" */
  readonly databaseName?: string;
  /** The bearer token that the API asks for. @default none is asked for */
  readonly tokenSecret?: ISecret;
  /** `CEI_LEDGER_WALLETS` takes at most 1,200 addresses here. */
  readonly variables?: Readonly<Partial<Record<(typeof SETTINGS)[number], string | number>>>;
  /**
   * Receives the alerts of reconciliation. Only the indexer's own bus forwards them to its alert topic.
   * @default the account's default bus
   */
  readonly eventBus?: IEventBus;
};

const PORT = 8080;
/** ECS takes a task definition of 64 KiB at most. */
const MAX_WALLETS = 1200;
const RDS_BUNDLE = "https://truststore.pki.rds.amazonaws.com/global/global-bundle.pem";

/** Node only warns of a file that it cannot use, and the task would then fail on each connection. */
function certificateProblem(path: string | undefined): Problem {
  const rule = `databaseCertificates must be "public" or the path of a PEM file. For RDS, download ${RDS_BUNDLE}`;
  if (!path) return rule;
  try {
    const text = readFileSync(path, "utf8");
    if (text.includes("PRIVATE KEY")) return "databaseCertificates holds a private key, which must not be deployed";
    new X509Certificate(text);
  } catch (error) {
    return `${rule} (${describeError(error)})`;
  }
}

function problemsOf(props: LedgerProps): Problem[] {
  const { vpc, cluster, chainId, databaseCertificates, databaseName = "postgres", variables = {} } = props;
  const wrong = Object.entries(variables).flatMap(([name, value]) => {
    const known = SETTINGS.find((setting) => setting === name);
    if (!known) return `variables has ${name}, which is none of ${SETTINGS.join(", ")}`;
    return ledgerVariables[known].safeParse(String(value)).error?.issues.map((at) => `${name} ${at.message}`) ?? [];
  });
  const wallets = String(variables.CEI_LEDGER_WALLETS).match(/0x/gi)?.length ?? 0;
  return [
    wallets > MAX_WALLETS && `CEI_LEDGER_WALLETS has ${wallets} wallets, and a task definition holds ${MAX_WALLETS}`,
    !vpc === !cluster && "give either vpc or cluster, from which the database can be reached",
    isSui(chainId)
      ? `chainId is ${chainId}, and the ledger serves only EVM chains, not Sui`
      : !(Number.isSafeInteger(chainId) && chainId > 0) && "chainId must be a whole number above 0",
    !/^[\w$-]+$/.test(databaseName) && "databaseName must be letters, digits, hyphens and underscores",
    databaseCertificates !== "public" && certificateProblem(databaseCertificates),
    ...wrong,
  ];
}

/**
 * `cei ledger` in one Fargate task, on a database of yours. Nothing may connect to it until `connections` allows that.
 *
 * @example
 * const ledger = new Ledger(stack, "Ledger", { indexer, chainId: 1, rpcSecret, databaseSecret, databaseCertificates, vpc });
 * database.connections.allowDefaultPortFrom(ledger);
 */
export class Ledger extends Construct implements IConnectable {
  /** A target for your load balancer, or a service for Cloud Map. It listens on port 8080. */
  readonly service: ecs.FargateService;
  readonly connections: Connections;
  /** A `Consumer`'s, and one on a balance that differs from the chain's. */
  readonly alarms: readonly IAlarm[];

  constructor(scope: Construct, id: string, props: LedgerProps) {
    super(scope, id);
    refuse(this.node.path, problemsOf(props));
    const { indexer, rpcSecret, databaseSecret, tokenSecret, databaseName = "postgres", variables = {} } = props;
    const name = String(variables.CEI_LEDGER_NAME ?? "ledger");
    const role = new Role(this, "Role", { assumedBy: new ServicePrincipal("ecs-tasks.amazonaws.com") });
    const queues = consumerQueues(this, { indexer, name, visibilityTimeout: Duration.minutes(1) });
    const bus = props.eventBus ?? EventBus.fromEventBusName(this, "Bus", "default");
    queues.grant(role);
    rpcSecret.grantRead(role);
    bus.grantPutEventsTo(role);

    const environment = {
      ...Object.fromEntries(Object.entries(variables).map(([key, value]) => [key, String(value)])),
      CEI_CHAIN_ID: String(props.chainId),
      CEI_TOPIC_PREFIX: indexer.prefix,
      CEI_MQ_BROKERS: brokerArn(indexer.broker),
      CEI_RPC_SECRET: secretId(rpcSecret),
      CEI_EVENT_BUS: bus.eventBusArn,
      CEI_HTTP_HOST: "0.0.0.0",
      CEI_LEDGER_QUEUE_URLS: `${queues.queue.queueUrl},${queues.replies.queueUrl}`,
      // What the URL leaves out comes from the PG variables.
      CEI_LEDGER_DSN: `postgres:///${databaseName}`,
      PGSSLMODE: "verify-full",
    };
    const field = (key: string): ecs.Secret => ecs.Secret.fromSecretsManager(databaseSecret, key);
    const secrets = {
      PGHOST: field("host"),
      PGPORT: field("port"),
      PGUSER: field("username"),
      PGPASSWORD: field("password"),
      ...(tokenSecret && { CEI_LEDGER_TOKEN: ecs.Secret.fromSecretsManager(tokenSecret) }),
    };
    const certificates = props.databaseCertificates === "public" ? undefined : props.databaseCertificates;
    const hostProps = {
      ...props,
      role,
      environment,
      memoryMiB: 1024,
      secrets,
      certificates,
      command: "ledger",
    } as const;
    const { container, service, logs } = addFargateHost(new Construct(this, "Fargate"), hostProps);
    container.addPortMappings({ containerPort: PORT });
    service.taskDefinition.defaultContainer = container;

    // The alert itself reaches the alert topic only from the indexer's own bus. An alarm does so from any account.
    const differences = logs.addMetricFilter("Differences", {
      filterPattern: FilterPattern.stringValue("$.alert", "=", "LedgerDiffers" satisfies AlertType),
      metricNamespace: METRIC_NAMESPACE,
      metricName: `LedgerDiffers/${Names.uniqueId(this)}`,
    });
    const differs = runbookAlarm(this, "Differs", {
      metric: differences.metric({ statistic: "Sum" }),
      advice: `A balance in ${this.node.path} is not the chain's. The ledger's log names the wallet and the block.`,
      entry: "Ledger differs",
      notify: importAlertTopic(this, "Alerts", indexer),
    });

    this.service = service;
    this.alarms = [...queues.alarms, differs];
    const { securityGroups } = service.connections;
    this.connections = new Connections({ securityGroups, defaultPort: Port.tcp(PORT) });
  }
}
