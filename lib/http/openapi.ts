import * as z from "zod";

export type Operation = {
  operationId: string;
  method: string;
  path: string;
  summary: string;
  /** The parameters of the path and the query. */
  takes?: z.ZodObject;
  body?: z.ZodType | undefined;
  /** OpenAPI's response objects, by status. */
  responses: object;
  needsNoToken?: boolean;
};

function schemaOf(type: z.core.$ZodType, io: "input" | "output"): z.core.JSONSchema.BaseSchema {
  const { $schema: _, ...schema } = z.toJSONSchema(type, { io, unrepresentable: "any" });
  return schema;
}

export const jsonResponse = (description: string, type: z.ZodType): object => ({
  description,
  content: { "application/json": { schema: schemaOf(type, "output") } },
});

function describeParameter(path: string, name: string, type: z.core.$ZodType): object {
  // A number or a choice is described as parsed, with its limits. What parses to anything else is described as text.
  const parsed = schemaOf(type, "output");
  const { description, ...schema } = parsed.type && parsed.type !== "object" ? parsed : schemaOf(type, "input");
  const required = !z.safeParse(type, undefined).success;
  return { name, in: path.includes(`{${name}}`) ? "path" : "query", required, description, schema };
}

function describeOperation({ operationId, path, summary, takes, body, responses, needsNoToken }: Operation): object {
  const parameters = Object.entries(takes?.shape ?? {}).map(([name, type]) => describeParameter(path, name, type));
  const requestBody = body && { required: true, content: { "application/json": { schema: schemaOf(body, "input") } } };
  return { operationId, summary, parameters, requestBody, responses, ...(needsNoToken && { security: [] }) };
}

/** `/health` and `/ping`, which every service has. */
export const probeOperations = (summary: string, responses: object): Operation[] => [
  { operationId: "getHealth", method: "GET", path: "/health", summary, responses, needsNoToken: true },
  {
    operationId: "ping",
    method: "GET",
    path: "/ping",
    summary: "Whether the process is alive",
    responses: { 200: jsonResponse("It is.", z.object({ alive: z.literal(true) })) },
    needsNoToken: true,
  },
];

/** An OpenAPI 3.1 document. */
export function describeApi(title: string, operations: Operation[], needsToken: boolean): object {
  const paths: Record<string, object> = {};
  for (const operation of operations) {
    const { path, method } = operation;
    paths[path] = { ...paths[path], [method.toLowerCase()]: describeOperation(operation) };
  }
  return {
    openapi: "3.1.0",
    info: { title, version: "1" },
    paths,
    components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
    security: needsToken ? [{ token: [] }] : [],
  };
}
