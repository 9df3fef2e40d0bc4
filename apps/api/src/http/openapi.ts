import { headers, problemSchema, routes, type Route } from '@runledger/protocol';
import { z } from 'zod';

type Json = Record<string, unknown>;

/** Describes the route table as OpenAPI 3.1. A schema that has an id becomes a named component. */
export function openApiDocument(): Json {
  const schemas: Json = {};
  const describe = (schema: z.ZodType, io: 'input' | 'output'): Json => {
    // Wrapped, so that a named schema is a reference at the top as well.
    const { properties, $defs } = z.toJSONSchema(z.object({ value: schema }), { io, unrepresentable: 'any' });
    Object.assign(schemas, $defs);
    return { schema: properties?.value };
  };

  const paths: Record<string, Json> = {};
  for (const [name, route] of Object.entries<Route>(routes)) {
    const path = route.path.replaceAll(/:(\w+)/g, '{$1}');
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: operation(name, route, describe) };
  }
  const document = {
    openapi: '3.1.0',
    info: { title: 'Runledger', version: '1', license: { name: 'MIT', identifier: 'MIT' } },
    security: [{ token: [] }],
    paths,
    components: { schemas, securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
  };
  return z
    .record(z.string(), z.unknown())
    .parse(JSON.parse(JSON.stringify(document).replaceAll('#/$defs/', '#/components/schemas/')));
}

function operation(name: string, route: Route, describe: (schema: z.ZodType, io: 'input' | 'output') => Json): Json {
  const { roles, body, batch } = route;
  const parameters = (place: string, object: z.ZodObject | undefined): Json[] =>
    Object.entries<z.ZodType>(object?.shape ?? {}).map(([key, schema]) => ({
      name: key,
      in: place,
      required: !schema.safeParse(undefined).success,
      ...describe(schema, 'input'),
    }));
  const bodies = body && {
    'application/json': describe(batch ? z.union([body, z.array(body)]) : body, 'input'),
    ...(batch && { 'application/x-ndjson': describe(body, 'input') }),
  };

  return {
    operationId: name,
    summary: route.summary,
    ...(roles === 'public' ? { security: [] } : { description: `Roles: ${['admin', ...roles].join(', ')}.` }),
    parameters: [
      ...parameters('path', route.params),
      ...parameters('query', route.query),
      ...parameters('header', headersOf(route)),
    ],
    requestBody: bodies && { required: true, content: bodies },
    responses: {
      [route.status ?? 200]: {
        description: 'Success',
        content: {
          [route.stream ? 'text/event-stream' : (route.text ?? 'application/json')]: describe(route.response, 'output'),
        },
      },
      default: {
        description: 'A refusal or failure',
        content: { 'application/problem+json': describe(problemSchema, 'output') },
      },
    },
  };
}

function headersOf({ roles, method, stream }: Route): z.ZodObject | undefined {
  if (roles === 'public') return undefined;
  const header = (description: string): z.ZodType => z.string().optional().describe(description);
  return z.object({
    [headers.tenant]: header('The tenant that an admin acts in, percent-encoded.'),
    ...(method !== 'GET' && {
      [headers.onBehalfOf]: header('Whom a service acts for, percent-encoded. It is recorded.'),
    }),
    ...(method !== 'GET' &&
      roles.includes('operator') && { [headers.idempotencyKey]: header('Makes a resend harmless.') }),
    ...(stream && { [headers.lastEventId]: header('Resumes after this event.') }),
  });
}
