import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { secureHeaders } from "hono/secure-headers";
import { auth } from "hono/utils/basic-auth";
import { describeError } from "../../errors/describe-error.ts";
import { hasToken } from "../../http/has-token.ts";
import { type Activity, checkHealth } from "../check-health.ts";
import type { Ledger } from "../index.ts";
import { drawFailure, drawPage } from "../page/draw-page.ts";
import { contentSecurityPolicy } from "../page/layout.ts";
import { dryRun, parseTransferRequest } from "../read/dry-run.ts";
import { readSettlement } from "../read/settlement.ts";
import { RequestError } from "../request-error.ts";
import { openApiDocument } from "./openapi.ts";
import { readParameters } from "./parameters.ts";
import { DRY_RUN_PATH, ROUTES } from "./routes.ts";

export type AppOptions = { token?: string | undefined; allowsDryRun?: boolean };

const MAX_BODY_BYTES = 16_384;

const isBrowser = ({ req }: Context): boolean => req.header("accept")?.includes("text/html") ?? false;

function refuse(message: string, status: RequestError["status"]): never {
  throw new RequestError(message, status);
}

/** The API and the page. Nothing here changes what the ledger answers. */
export function createApp(ledger: Ledger, activity: Activity, { token, allowsDryRun }: AppOptions = {}): Hono {
  const app = new Hono({ strict: false });
  app.get("/ping", (context) => context.json({ alive: true }));
  app.get("/health", async (context) => {
    const health = await checkHealth(ledger, activity);
    return context.json(health, health.healthy ? 200 : 503);
  });

  app.use(async (context, next) => {
    const request = context.req.raw;
    // A browser cannot be made to send a bearer token, so it may give it as the password of any user.
    if (token === undefined || hasToken(request, token, auth(request)?.password)) return next();
    const error = "Send the ledger's token as `Authorization: Bearer TOKEN`";
    return context.json({ error }, 401, {
      "www-authenticate": `${isBrowser(context) ? "Basic" : "Bearer"} realm="ledger"`,
    });
  });
  // Any path may answer a browser with a page, if only with that of an error.
  const pageHeaders = secureHeaders({ contentSecurityPolicy, strictTransportSecurity: false });
  app.use((context, next) => (isBrowser(context) || context.req.path === "/" ? pageHeaders(context, next) : next()));

  const onError = (): never => refuse(`The body is larger than ${MAX_BODY_BYTES} bytes`, 413);
  app.post(DRY_RUN_PATH, bodyLimit({ maxSize: MAX_BODY_BYTES, onError }), async ({ req, json }) => {
    if (!allowsDryRun) refuse("A dry run needs CEI_LEDGER_DRY_RUN=on, since the RPC provider sees the signatures", 403);
    const request = parseTransferRequest(await req.text());
    return json(await dryRun(await readSettlement(ledger), request));
  });
  app.use(async ({ req, json }, next) => {
    if (req.path === DRY_RUN_PATH) return json({ error: "A dry run takes POST" }, 405, { allow: "POST" });
    if (req.method === "GET" || req.method === "HEAD") return next();
    return json({ error: "The ledger is read-only: use GET" }, 405, { allow: "GET, HEAD" });
  });

  for (const { path, takes, read } of Object.values(ROUTES)) {
    app.get(path.replace(/\{(\w+)\}/, ":$1"), async ({ req, json }) => {
      const body = await read(ledger, readParameters(takes, req.param(), req.url));
      return body instanceof Response ? body : json(body);
    });
  }
  app.get("/openapi.json", ({ json }) => json(openApiDocument(token !== undefined)));
  app.get("/", async ({ req, html }) => html(drawPage(ledger, activity, req.url)));
  app.use((context) =>
    refuse(isBrowser(context) ? "There is no such page." : "There is no such route: /openapi.json lists them", 404),
  );

  return app.onError((cause, context) => {
    const isKnown = cause instanceof RequestError;
    if (!isKnown) ledger.telemetry.log.warn("A request failed", { error: describeError(cause) });
    const { message: error, status } = isKnown
      ? cause
      : new RequestError("The database cannot be read: see /health", 503);
    const { req, html, json } = context;
    return req.path === "/" || isBrowser(context) ? html(drawFailure(req.url, error), status) : json({ error }, status);
  });
}
