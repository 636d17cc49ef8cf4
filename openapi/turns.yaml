operations:
  POST /execute:
    operationId: execute
    summary: Send a message and follow its turn
    description: A task runs one turn at a time, and a dropped client does not stop it.
    parameters:
      - name: Idempotency-Key
        in: header
        description: A repeated request to the same task follows the original turn from its start.
        schema: {type: string, maxLength: 512}
    body: {$ref: TurnRequest}
    responses:
      200:
        description: The turn's events, until it ends.
        content:
          text/event-stream:
            schema: {$ref: EventFrame}
    errors:
      403: Its rules or its outcome hold one of the Engine's credentials.
      404: The task or the message to edit or retry does not exist.
      409: >-
        The task is busy or waits for an answer, the Idempotency-Key was used with another message, or `memory` would make
        the task less private.
      410: The events of the repeated turn are no longer kept.

  GET /execute/replay:
    operationId: replay
    summary: Follow a task's events from a cursor
    parameters:
      - name: task_id
        in: query
        description: The default is the most recently active task.
        schema: {$ref: TaskId}
      - name: after
        in: query
        description: Milliseconds since 1970, or an ISO 8601 time. Events of that millisecond may repeat.
        schema:
          anyOf: [{type: number, minimum: 0}, {$ref: GivenTime}]
      - name: Last-Event-ID
        in: header
        description: The id of the last event that was received. It is exact, and overrides `after`.
        schema: {$ref: EventId}
    responses:
      200:
        description: The later events, then the live turn until it ends.
        content:
          text/event-stream:
            schema: {$ref: EventFrame}
    errors:
      404: There is no such task.
      410: The events after that id are no longer kept.

  POST /execute/cancel:
    operationId: cancelTurn
    summary: Stop the running turn
    body:
      type: object
      properties:
        task_id: {$ref: TaskId}
    returns:
      type: object
      properties:
        status: {type: string, enum: [cancelled, idle]}
        task_id: {$ref: TaskId}
    errors:
      404: There is no such task.

  POST /execute/steer:
    operationId: steerTurn
    summary: Give the running turn a message, after its current tool round or reply
    body:
      type: object
      properties:
        task_id: {$ref: TaskId}
        message: {type: string, minLength: 1}
    returns:
      type: object
      properties:
        status: {const: queued}
        message_id: {type: string}
    errors:
      404: There is no such task.
      409: No turn is running, the turn is already ending, or too many messages wait.

  GET /hitl/pending:
    operationId: listPendingRequests
    summary: List the requests that wait for an answer, oldest first
    returns:
      type: object
      properties:
        pending: {type: array, items: {$ref: PendingRequest}}

  POST /hitl/respond:
    operationId: respond
    summary: Answer the request for which a task waits
    body:
      type: object
      properties:
        task_id: {$ref: TaskId}
        answer:
          type: string
          description: For a permission, yes or no in any letter case. For a client tool, its result. For a secret, its value or no.
          examples: ["yes"]
        feedback?: {type: string}
        remember?:
          type: string
          description: "`task` and `always` store the request's `suggested_rule`, to allow or to deny."
          enum: [once, task, always]
        input?:
          $ref: AnyObject
          description: With yes to a request that is `editable`, the input that the call runs with instead.
        content_blocks?:
          type: array
          items:
            oneOf: [{$ref: TextBlock}, {$ref: MediaBlock}]
        request_id?:
          type: string
          description: With it, a repeated answer is harmless.
    returns:
      type: object
      properties:
        status: {const: resumed}
        request_id: {type: string}
    errors:
      404: There is no such task, or nothing waits.

schemas:
  TurnRequest:
    type: object
    allOf: [{$ref: TurnOptions}]
    properties:
      task_id: {$ref: TaskId}
      message?:
        type: string
        description: Required unless `retry_message_id` is given.
        examples: [Summarize the latest commit]
      media?: {type: array, items: {$ref: MediaBlock}}
      context?:
        description: >-
          Text or JSON from the application. The model and its sub-agents have it for the whole turn, and memory
          does not store it.
      client_tools?: {$ref: ClientTools}
      edit_message_id?:
        type: string
        description: Replaces that user message with `message`, and runs from there.
      retry_message_id?:
        type: string
        description: Answers that user message again, or asks again for that reply.
    if: {not: {required: [retry_message_id]}}
    then: {required: [message]}

  TurnOptions:
    type: object
    properties:
      agent?:
        description: A catalog name or a definition. It stays for the task.
        oneOf: [{type: string, examples: [assistant]}, {$ref: InlineAgent}]
      direct?:
        type: boolean
        description: Turns planning off.
      model?:
        type: string
        description: "`name` or `provider:name`, for this turn, whatever the agent's is."
        maxLength: 512
      effort?: {$ref: Effort}
      super_thinking?:
        type: boolean
        description: "The same as `effort: high`."
      temperature?:
        type: number
        description: A model that does not take it gives a 422.
        minimum: 0
        maximum: 2
      max_output_tokens?:
        type: integer
        description: The output limit of each reply, thinking included. Above the model's own it gives a 422.
        minimum: 1
        maximum: 1000000000000
      title?: {$ref: TitleChange}
      metadata?: {$ref: MetadataChange}
      timezone?:
        type: string
        description: The IANA name of the user's time zone. It stays for the task.
        examples: [Europe/Paris]
      cwd?:
        type: string
        description: A folder within the task's roots, where tools start. It stays for the task.
        minLength: 1
      roots?:
        type: array
        description: Folders within the allowed roots. The task reaches no others. They stay for the task.
        items: {type: string, minLength: 1}
        minItems: 1
        maxItems: 32
      approvals?:
        type: string
        description: "`deny` refuses whatever would wait for a person."
        enum: [ask, deny]
      preapproved?:
        $ref: Strings
        description: Names of tools that need no permission in this turn. `*` stands for any text.
      permissions?: {$ref: Permissions}
      memory?: {$ref: MemoryChoice}
      outcome?: {$ref: Outcome}
      budget?:
        type: object
        properties:
          max_steps?: {type: integer, minimum: 1, maximum: 1000000000000}
          max_tokens?: {type: integer, minimum: 1, maximum: 1000000000000}
          max_seconds?: {type: number, minimum: 0.001, maximum: 1000000000}
          max_usd?: {type: number, minimum: 0, maximum: 1000000000}
      output_schema?:
        $ref: AnyObject
        description: A JSON Schema for the final answer, which the closing event gives as `output`.

  ClientTools:
    type: array
    description: Tools for this turn, whatever the agent's are. A call raises a `client_tool` request.
    maxItems: 128
    items: {$ref: ClientTool}

  ClientTool:
    type: object
    properties:
      name: {$ref: ToolName}
      description?: {type: string}
      input_schema?: {$ref: AnyObject}
      requires_permission?:
        type: boolean
        description: Asks on every call.

  Effort:
    type: string
    description: How hard the model thinks. It gets the nearest level that it has.
    enum: [none, low, medium, high, max]

  InlineAgent:
    type: object
    properties:
      system_prompt: {type: string, minLength: 1}
      name?: {type: string}
      description?: {type: string}
      model?: {type: string}
      effort?: {$ref: Effort}
      tools?: {$ref: Strings}
      permissions?: {$ref: Permissions}
      memory?: {$ref: MemoryChoice}
      workspace_instructions?:
        type: string
        description: The name of a file, such as AGENTS.md, that joins the prompt from each allowed root.

  PendingRequest:
    type: object
    properties:
      request_id: {type: string, pattern: ^hitl-}
      task_id: {$ref: TaskId}
      kind: {type: string, enum: [permission, question, client_tool, secret]}
      question: {type: string}
      reason: {type: string}
      options: {$ref: Strings}
      tool: {type: string}
      tool_call_id: {type: string}
      parent_tool_call_id?: {type: string}
      input: {$ref: AnyObject}
      created_at: {$ref: Time}
      expires_at: {$ref: Time}
      suggested_rule?: {type: string}
      editable: {type: boolean}
      diff?:
        type: string
        description: What a file tool would change, as a unified diff. Secrets in it are masked.

  TextBlock:
    type: object
    properties:
      type: {const: text}
      text: {type: string}

  MediaBlock:
    type: object
    properties:
      type: {type: string, enum: [image, document, audio, video]}
      source:
        oneOf: [{$ref: Base64Source}, {$ref: UrlSource}]

  Base64Source:
    type: object
    properties:
      type: {const: base64}
      media_type: {type: string, examples: [image/png, application/pdf, text/csv]}
      data: {type: string, contentEncoding: base64}

  UrlSource:
    type: object
    properties:
      type: {const: url}
      url: {type: string}
      media_type?: {type: string}
