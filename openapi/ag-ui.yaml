operations:
  POST /ag-ui:
    operationId: runAgUiAgent
    summary: Run the agent for an AG-UI 1.0 client
    description: >-
      A thread is a task. A run ends with its turn, or when the turn needs an answer. While no client follows the turn,
      its next call with effects waits, and a new message cancels it. A run without messages is sent the thread's.
    body: {$ref: AgUiInput}
    responses:
      200:
        description: The run's events.
        content:
          text/event-stream:
            schema:
              type: object
              properties:
                data:
                  type: string
                  contentMediaType: application/json
                  contentSchema: {$ref: AgUiEvent}
    errors:
      403: A token sent more than a message or a plain answer.
      409: The thread is busy or waits for an answer.
      410: The events of the turn are no longer kept.

schemas:
  AgUiInput:
    type: object
    description: The members of RunAgentInput that the Engine reads.
    properties:
      threadId: {$ref: TaskId}
      runId: {type: string, minLength: 1}
      messages: {type: array, items: {$ref: AgUiMessage}}
      tools?:
        type: array
        maxItems: 128
        items:
          type: object
          properties:
            name: {$ref: ToolName}
            description?: {type: string}
            parameters?: {$ref: AnyObject}
      context?:
        type: array
        items:
          type: object
          properties:
            description: {type: string}
            value: {type: string}
      state?:
        description: Any JSON. The model has it as context.
      forwardedProps?: {$ref: TurnOptions}
      resume?:
        type: array
        items:
          type: object
          properties:
            interruptId: {type: string, minLength: 1}
            status: {type: string, enum: [resolved, cancelled]}
            payload?:
              type: object
              properties:
                approved?: {type: boolean}
                answer?: {type: string}
                feedback?: {type: string}
                editedArgs?: {$ref: AnyObject}
                remember?: {type: string, enum: [once, task, always]}
    examples: [{threadId: demo, runId: run-1, messages: [{id: message-1, role: user, content: Hello}]}]

  AgUiMessage:
    type: object
    properties:
      id: {type: string, minLength: 1}
      role: {type: string, enum: [user, assistant, tool, system, developer, reasoning, activity]}
      content?:
        oneOf:
          - type: string
          - type: array
            items:
              oneOf: [{$ref: TextBlock}, {$ref: AgUiMediaPart}]
      toolCallId?: {type: string}
      error?: {type: string}

  AgUiMediaPart:
    type: object
    properties:
      type: {type: string, enum: [image, document, audio, video]}
      source:
        type: object
        properties:
          type: {type: string, enum: [data, url, file]}
          value: {type: string}
          mimeType?: {type: string}

  AgUiEvent:
    type: object
    description: AG-UI 1.0 defines the other members.
    additionalProperties: true
    properties:
      type:
        type: string
        enum: [RUN_STARTED, RUN_FINISHED, RUN_ERROR, TEXT_MESSAGE_START, TEXT_MESSAGE_CONTENT, TEXT_MESSAGE_END,
               REASONING_START, REASONING_MESSAGE_START, REASONING_MESSAGE_CONTENT, REASONING_MESSAGE_END,
               REASONING_END, TOOL_CALL_START, TOOL_CALL_ARGS, TOOL_CALL_END, TOOL_CALL_RESULT,
               SUBAGENT_STARTED, SUBAGENT_FINISHED, SUBAGENT_ERROR, MESSAGES_SNAPSHOT, CUSTOM]
