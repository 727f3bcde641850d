import { endpointOf, readPaymentsConfig } from "../../config/payments-variables.ts";
import { systemClock as clock } from "../../lib/async/clock.ts";
import { brokerArn } from "../../lib/protocol/topics.ts";
import { createLogger } from "../../lib/status/create-telemetry.ts";
import { defineCommand } from "../define-command.ts";
import { runService } from "../run-service.ts";

export const payments = defineCommand({
  name: "payments",
  description: "serve invoices and watched wallets, and send signed webhooks",
  examples: ["CEI_PAYMENTS_DSN=dynamodb://payments CEI_PAYMENTS_TOKEN=$TOKEN CEI_HTTP_PORT=8082 cei payments"],
}).action(action);

async function action(): Promise<void> {
  const config = readPaymentsConfig(process.env);
  const log = createLogger(config.CEI_LOG_LEVEL);
  const options = {
    broker: brokerArn(config.CEI_MQ_BROKERS),
    region: config.CEI_MQ_BROKERS.region,
    prefixes: config.CEI_TOPIC_PREFIX,
    tableName: config.CEI_PAYMENTS_DSN,
    finalityDepth: config.CEI_PAYMENTS_FINALITY_DEPTH,
    httpHost: config.CEI_HTTP_HOST,
    httpPort: config.CEI_HTTP_PORT,
    token: config.CEI_PAYMENTS_TOKEN,
    endpoint: endpointOf(config),
    clock,
    log,
  };
  if (!options.endpoint) log.warn("CEI_WEBHOOK_URL is not set, so events are stored and not sent");
  await runService("The payments service", log, async (stop) => {
    const { servePayments } = await import("../../lib/payments/serve-payments.ts");
    await servePayments(options, stop);
  });
}
