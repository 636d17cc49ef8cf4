# The frame of /openapi.json. Each other file here gives `operations`, keyed by method and path as in the
# route table, and the `schemas` that they use. They are plain OpenAPI 3.1, with these short forms:
#
#   body: SCHEMA          a required JSON request body
#   returns: SCHEMA       a 200 response in JSON
#   errors: {404: TEXT}   responses in the error shape, beyond those that every route of its kind has
#   $ref: Name            a schema of any of the files
#   name?: SCHEMA         among `properties`, an optional one; the others are required
#   allOf: [{$ref: Name}] also has the members of that schema; they are written out in the document
#
# The SDKs are generated from the document: an `operationId` names a method, and an object written in `body` or `returns`
# becomes the schema `NameRequest` or `NameResponse`. A test checks that openapi-python-client can read all of it.
#
# An object with free members says `additionalProperties`. In the tests, the others may hold only what is named.
# A schema with only a description takes any JSON.

openapi: 3.1.0
info:
  title: Engine
  description: >-
    A headless agent runtime for one user. A body is read as JSON whatever its Content-Type. In a request, unknown
    members are ignored and null means absent. Later releases may add members to responses and events, and new
    kinds of event. Every response has an X-Request-Id header, which the log repeats.
security:
  - engineKey: []
  - bearer: []
webhooks:
  event:
    post:
      operationId: receiveWebhook
      summary: What the Engine posts to a webhook's address, signed as Standard Webhooks describes
      security: []
      parameters:
        - {name: webhook-id, in: header, required: true, schema: {type: string}}
        - {name: webhook-timestamp, in: header, required: true, schema: {type: integer}}
        - {name: webhook-signature, in: header, required: true, schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: WebhookEvent}
      responses:
        2XX: {description: It is delivered. After any other status but 410 it is sent again.}
        410: {description: The webhook is disabled.}
components:
  securitySchemes:
    engineKey: {type: apiKey, in: header, name: X-Engine-Key}
    bearer: {type: http, scheme: bearer}
  responses:
    Error:
      description: The request failed.
      headers:
        Retry-After:
          description: Seconds to wait. A 503 has it, and a 429 if the provider said.
          schema: {type: integer}
      content:
        application/json:
          schema: {$ref: Error}
  schemas:
    Error:
      type: object
      properties:
        error: {$ref: ErrorCode}
        message:
          type: string
          description: For people. It names the cause.
        details?:
          type: object
          description: Such as `field`, `reason`, `limit` or `retry_after`.
          additionalProperties: true
    ErrorCode:
      type: string
      enum: [INVALID_REQUEST, INVALID_KEY, KEY_ROTATION_PENDING, MCP_TOKEN_EXPIRED, PERMISSION_DENIED,
             TASK_NOT_FOUND, NOT_FOUND, METHOD_NOT_ALLOWED, HITL_REQUIRED, TASK_BUSY, CONFLICT, CURSOR_EXPIRED,
             TOO_LARGE, CONTEXT_OVERFLOW, VALIDATION_FAILED, BUDGET_EXCEEDED, LLM_RATE_LIMITED, INTERNAL,
             LLM_PROVIDER_ERROR, MCP_CONNECTION_FAILED, LLM_TIMEOUT, MIGRATION_REQUIRED, UNAVAILABLE]
    TaskId:
      type: string
      description: Any text of 1 to 512 bytes. Percent-encode it in a path.
      minLength: 1
      maxLength: 512
      examples: [demo]
    Time: {type: string, format: date-time}
    TimeOrNull: {type: [string, "null"], format: date-time}
    GivenTime:
      description: An ISO 8601 date, or date and time. No offset means UTC.
      anyOf:
        - {type: string, format: date-time}
        - {type: string, format: date}
        - {type: string, pattern: '^\d{4}-\d\d-\d\d[T ]\d\d:\d\d'}
    Strings: {type: array, items: {type: string}}
    Count: {type: integer, minimum: 0}
    AnyObject: {type: object, additionalProperties: true}
