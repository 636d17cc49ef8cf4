operations:
  GET /webhooks:
    operationId: listWebhooks
    summary: List the webhooks with the state of their deliveries, oldest first
    returns: {type: array, items: {$ref: Webhook}}

  POST /webhooks:
    operationId: createWebhook
    summary: Have events posted to an address
    body:
      type: object
      properties:
        url:
          type: string
          description: An http or https address, which may be a private one.
          minLength: 1
          maxLength: 2048
          examples: ["https://app.example.com/engine-events"]
        events?:
          type: array
          description: The default is every type, including those of later releases.
          items: {$ref: WebhookType}
          minItems: 1
    returns: {$ref: NewWebhook}
    errors:
      403: The address is link-local or reserved, or holds one of the Engine's credentials.

  DELETE /webhooks/{id}:
    operationId: deleteWebhook
    summary: Remove a webhook and the deliveries that wait for it
    parameters:
      - &webhook {name: id, in: path, required: true, schema: {type: string, minLength: 1}}
    returns:
      type: object
      properties:
        status: {const: deleted}
        id: {type: string}
    errors:
      404: There is no such webhook.

  GET /webhooks/{id}/deliveries:
    operationId: listWebhookDeliveries
    summary: List the deliveries that wait, oldest first
    parameters:
      - *webhook
      - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    returns: {type: array, items: {$ref: WebhookDelivery}}
    errors:
      404: There is no such webhook.

schemas:
  WebhookType:
    type: string
    enum: [turn.completed, turn.errored, turn.cancelled, request.opened, job.ended, connection.expired]

  NewWebhook:
    type: object
    properties:
      id: {type: string}
      secret:
        type: string
        description: It signs the deliveries, and is shown only here.
        pattern: ^whsec_

  Webhook:
    type: object
    properties:
      id: {type: string}
      url: {type: string}
      events: {type: array, items: {$ref: WebhookType}}
      created_at: {$ref: Time}
      status:
        type: string
        description: >-
          `failing` if the last attempt failed, `disabled` once the receiver has answered 410, and `locked` if no
          encryption key opens its secret.
        enum: [active, failing, disabled, locked]
      pending: {$ref: Count}
      delivered: {$ref: Count}
      given_up: {$ref: Count}
      last_delivered_at: {$ref: TimeOrNull}
      last_error: {type: [string, "null"]}

  WebhookDelivery:
    type: object
    properties:
      id:
        type: string
        description: Its `webhook-id` header.
      payload: {$ref: WebhookEvent}
      attempts: {$ref: Count}
      next_attempt_at: {$ref: Time}
      last_error: {type: [string, "null"]}

  WebhookEvent:
    description: The body of a delivery. It holds ids, and no text of a conversation.
    oneOf:
      - {$ref: TurnCompletedWebhook}
      - {$ref: TurnErroredWebhook}
      - {$ref: TurnCancelledWebhook}
      - {$ref: RequestOpenedWebhook}
      - {$ref: JobEndedWebhook}
      - {$ref: ConnectionExpiredWebhook}

  TurnCompletedWebhook:
    type: object
    description: A turn has ended with an answer.
    properties:
      type: {const: turn.completed}
      timestamp: {$ref: Time}
      data:
        type: object
        properties:
          task_id: {$ref: TaskId}
          turn_id: {type: string}
          event_id: {$ref: EventId}
          message_id: {type: string}
          stop_reason: {type: string}

  TurnErroredWebhook:
    type: object
    description: A turn has ended in an error.
    properties:
      type: {const: turn.errored}
      timestamp: {$ref: Time}
      data:
        type: object
        properties:
          task_id: {$ref: TaskId}
          turn_id: {type: string}
          event_id: {$ref: EventId}
          error: {$ref: ErrorCode}

  TurnCancelledWebhook:
    type: object
    description: A turn was cancelled.
    properties:
      type: {const: turn.cancelled}
      timestamp: {$ref: Time}
      data:
        type: object
        properties:
          task_id: {$ref: TaskId}
          turn_id: {type: string}
          event_id: {$ref: EventId}

  RequestOpenedWebhook:
    type: object
    description: A task waits for an answer.
    properties:
      type: {const: request.opened}
      timestamp: {$ref: Time}
      data:
        type: object
        properties:
          task_id: {$ref: TaskId}
          turn_id: {type: string}
          event_id: {$ref: EventId}
          request_id: {type: string}
          kind: {type: string, enum: [permission, question, client_tool, secret]}
          tool_call_id: {type: string}
          parent_tool_call_id?: {type: string}
          expires_at: {$ref: Time}

  JobEndedWebhook:
    type: object
    description: A background job has ended. `interrupted` means that it ended with the Engine.
    properties:
      type: {const: job.ended}
      timestamp: {$ref: Time}
      data:
        type: object
        properties:
          task_id?: {$ref: TaskId}
          job_id: {type: string}
          status: {type: string, enum: [exited, timed_out, stopped, failed, interrupted]}
          exit_code: {type: [integer, "null"]}

  ConnectionExpiredWebhook:
    type: object
    description: A connector needs a new sign-in.
    properties:
      type: {const: connection.expired}
      timestamp: {$ref: Time}
      data:
        type: object
        properties:
          ref_id: {type: string}
          server_name: {type: string}
