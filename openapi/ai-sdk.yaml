operations:
  POST /ai-sdk/chat:
    operationId: postAiSdkChat
    summary: Send a chat's messages, and follow its turn as the AI SDK's UI message stream
    description: >-
      A chat is a task, and a turn is one assistant message. The response ends with the turn, or when the turn needs an
      answer. While no client follows the turn, its next call with effects waits, and a new message cancels it.
    body: {$ref: AiSdkInput}
    responses:
      200:
        description: The message's chunks, and then `[DONE]`.
        content:
          text/event-stream:
            schema: {$ref: AiSdkFrame}
    errors:
      403: A token sent more than a message or a plain answer.
      409: The chat is busy.
      410: The events of the turn are no longer kept.

  GET /ai-sdk/chat/{id}/stream:
    operationId: resumeAiSdkChat
    summary: Follow a chat's turn again, from its start
    parameters:
      - {name: id, in: path, required: true, schema: {$ref: TaskId}}
    responses:
      200:
        description: The chunks of the turn that is open, or whose end no client was sent.
        content:
          text/event-stream:
            schema: {$ref: AiSdkFrame}
      204:
        description: There is nothing to resume.

  GET /ai-sdk/chat/{id}/messages:
    operationId: listAiSdkMessages
    summary: Read a chat's conversation as UI messages
    description: A chat that does not exist yet has none.
    parameters:
      - {name: id, in: path, required: true, schema: {$ref: TaskId}}
    returns: {type: array, items: {$ref: AiSdkMessage}}

schemas:
  AiSdkInput:
    type: object
    description: What the AI SDK's default transport sends, with the settings of a turn.
    allOf: [{$ref: TurnOptions}]
    properties:
      id: {$ref: TaskId}
      messages: {type: array, minItems: 1, items: {$ref: AiSdkMessage}}
      trigger?: {type: string, enum: [submit-message, regenerate-message]}
      messageId?: {type: string}
    examples:
      - id: demo
        trigger: submit-message
        messages: [{id: message-1, role: user, parts: [{type: text, text: Hello}]}]

  AiSdkMessage:
    type: object
    properties:
      id: {type: string, minLength: 1}
      role: {type: string, enum: [system, user, assistant]}
      parts: {type: array, items: {$ref: AiSdkPart}}

  AiSdkPart:
    type: object
    description: The AI SDK defines the other members.
    additionalProperties: true
    properties:
      type: {type: string, minLength: 1, examples: [text]}
      text?: {type: string}

  AiSdkFrame:
    type: object
    properties:
      data:
        anyOf:
          - {type: string, enum: ["[DONE]"]}
          - {type: string, contentMediaType: application/json, contentSchema: {$ref: AiSdkChunk}}

  AiSdkChunk:
    type: object
    description: The AI SDK defines the other members. A `data-` chunk carries the Engine's event of that name.
    additionalProperties: true
    properties:
      type:
        type: string
        pattern: "^(start|finish|abort|error|message-metadata|steering-message|(start|finish|reset)-step|(text|reasoning)-(start|delta|end)|tool-input-(start|delta|available)|tool-output-(available|error|denied)|tool-approval-(request|response)|data-[a-z_]+)$"
