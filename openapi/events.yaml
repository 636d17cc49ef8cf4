schemas:
  EventFrame:
    type: object
    description: One server-sent event. An event that is not stored has no id.
    properties:
      event:
        type: string
        description: The same as `type` in the data.
      id?: {$ref: EventId}
      data:
        type: string
        contentMediaType: application/json
        contentSchema: {$ref: Event}

  EventId:
    type: string
    description: A strictly rising microsecond clock.
    pattern: '^[0-9]+$'

  Event:
    oneOf:
      - $ref: ThreadLifecycleEvent
      - $ref: ContentBlockEvent
      - $ref: DeltaEvent
      - $ref: ContentDiscardedEvent
      - $ref: ToolInputDeltaEvent
      - $ref: ToolCallEvent
      - $ref: ToolOutputEvent
      - $ref: ToolProgressEvent
      - $ref: ToolResultEvent
      - $ref: HitlRequestEvent
      - $ref: HitlResolvedEvent
      - $ref: HookResultEvent
      - $ref: OutcomeResultEvent
      - $ref: SteerDeliveredEvent
      - $ref: UsageEvent
      - $ref: LlmRetryEvent
      - $ref: InputOmittedEvent
      - $ref: CompactionEvent
      - $ref: CacheHitRatioAlertEvent
      - $ref: SubagentLifecycleEvent
      - $ref: MemoryRetrievalEvent
      - $ref: WorkingMemoryUpdateEvent
      - $ref: PlanUpdateEvent
      - $ref: HeartbeatEvent
      - $ref: ErrorEvent

  EventBase:
    type: object
    properties:
      task_id: {$ref: TaskId}
      turn_id: {type: string}
      timestamp: {$ref: Time}
      parent_tool_call_id?:
        type: string
        description: On a sub-agent's events, the call that started it.

  ThreadLifecycleEvent:
    allOf: [{$ref: EventBase}]
    properties:
      type: {const: thread_lifecycle}
      phase: {type: string, enum: [started, resumed, completed, cancelled, errored]}
      message_id?:
        type: string
        description: The user's message when `started`, and the reply when `completed`.
      stop_reason?: {type: string, enum: [end_turn, max_tokens, refusal, hook_stopped, stop_hook_limit, max_iterations]}
      stop_details?:
        type: object
        description: Why the provider refused or a hook ended the turn, if it said.
        properties:
          category?: {type: [string, "null"]}
          explanation: {type: [string, "null"]}
      files_changed?:
        $ref: Strings
        description: When `completed`, the absolute paths of up to 1,000 files that the turn changed, without ignored ones.
      files_omitted?:
        $ref: Count
        description: How many more there are.
      output?:
        description: When `completed`, the answer that fits `output_schema`.
      error?: {$ref: ErrorCode}

  ContentBlockEvent:
    allOf: [{$ref: EventBase}]
    properties:
      type: {type: string, enum: [content_block_start, content_block_stop]}
      block_index: {$ref: Count}
      block_type: {type: string, enum: [text, thinking, tool_use]}

  DeltaEvent:
    allOf: [{$ref: EventBase}]
    properties:
      type: {type: string, enum: [text_delta, thinking_delta]}
      message_id: {type: string}
      text: {type: string}

  ContentDiscardedEvent:
    description: Drop the deltas of that reply.
    allOf: [{$ref: EventBase}]
    properties:
      type: {const: content_discarded}
      message_id: {type: string}

  ToolInputDeltaEvent:
    description: A part of a call's input, as the model writes it. Only `tool_call` says that the call is made.
    allOf: [{$ref: EventBase}]
    properties:
      type: {const: tool_input_delta}
      message_id: {type: string}
      tool_call_id: {type: string}
      tool: {type: string}
      partial_json: {type: string}

  ToolOutputEvent:
    description: What a running command has printed. A command that ends at once has only its `tool_result`.
    allOf: [{$ref: EventBase}]
    properties:
      type: {const: tool_output}
      tool_call_id: {type: string}
      stream: {type: string, enum: [stdout, stderr]}
      chunk:
        type: string
        description: Plain text. What follows a carriage return replaces the current line.
      truncated?:
        type: boolean
        description: True on the last chunk of a stream that prints more than is sent.

  ToolCallEvent:
    allOf: [{$ref: EventBase}]
    properties:
      type: {const: tool_call}
      tool: {type: string}
      tool_call_id: {type: string}
      input: {$ref: AnyObject}

  ToolProgressEvent:
    allOf: [{$ref: EventBase}]
    properties:
      type: {const: tool_progress}
      tool_call_id: {type: string}
      progress: {type: number}
      total: {type: [number, "null"]}
      message: {type: string}

  ToolResultEvent:
    description: Results come in the order of their calls.
    allOf: [{$ref: EventBase}, {$ref: ToolOutcome}]
    properties:
      type: {const: tool_result}
      diff?:
        type: string
        description: What a file tool changed, as a unified diff. Secrets in it are masked.

  HitlRequestEvent:
    allOf: [{$ref: EventBase}, {$ref: PendingRequest}]
    properties:
      type: {const: hitl_request}

  HitlResolvedEvent:
    allOf: [{$ref: EventBase}]
    properties:
      type: {const: hitl_resolved}
      request_id: {type: string}
      answer: {type: string}
      source: {type: string, enum: [person, expired, withdrawn]}
      input?:
        $ref: AnyObject
        description: The call's input as the person edited it.

  HookResultEvent:
    description: One for each run of a hook.
    allOf: [{$ref: EventBase}]
    properties:
      type: {const: hook_result}
      hook_event:
        type: string
        enum: [PreToolUse, PostToolUse, PostToolUseFailure, PermissionRequest, UserPromptSubmit, Stop, SessionStart,
               PreCompact]
      decision: {type: string, enum: [none, error, allow, ask, block, deny]}
      reason: {type: string}
      tool_call_id?: {type: string}
      input?:
        $ref: AnyObject
        description: The input that the hook put in place of the call's.
      system_message?: {type: string}

  OutcomeResultEvent:
    allOf: [{$ref: EventBase}]
    properties:
      type: {const: outcome_result}
      iteration: {type: integer, minimum: 1}
      result: {type: string, enum: [satisfied, needs_revision, max_iterations_reached]}
      explanation: {type: string}

  SteerDeliveredEvent:
    allOf: [{$ref: EventBase}]
    properties:
      type: {const: steer_delivered}
      message_id: {type: string}
      message: {type: string}

  UsageEvent:
    description: One for each model call.
    allOf: [{$ref: EventBase}, {$ref: Usage}]
    properties:
      type: {const: usage}
      model: {type: string}

  LlmRetryEvent:
    allOf: [{$ref: EventBase}]
    properties:
      type: {const: llm_retry}
      attempt: {$ref: Count}
      delay_ms: {$ref: Count}
      model: {type: string}
      reason: {type: string}

  InputOmittedEvent:
    description: A part of the request is not sent to the model.
    allOf: [{$ref: EventBase}]
    properties:
      type: {const: input_omitted}
      kind: {type: string, enum: [tool, media, reasoning, effort, messages]}
      name:
        type: string
        description: The tool's name or the media's id. Empty for the other kinds.
      reason: {type: string}

  CompactionEvent:
    allOf: [{$ref: EventBase}]
    properties:
      type: {const: compaction_event}
      before_tokens: {$ref: Count}
      after_tokens: {$ref: Count}
      strategy: {type: string, enum: [clear_tool_results, summary]}

  CacheHitRatioAlertEvent:
    allOf: [{$ref: EventBase}]
    properties:
      type: {const: cache_hit_ratio_alert}
      ratio: {type: number}
      threshold: {type: number}

  SubagentLifecycleEvent:
    allOf: [{$ref: EventBase}]
    properties:
      type: {const: subagent_lifecycle}
      agent: {type: string}
      phase: {type: string, enum: [started, resumed, completed, cancelled, errored]}

  MemoryRetrievalEvent:
    allOf: [{$ref: EventBase}]
    properties:
      type: {const: memory_retrieval}
      items:
        type: array
        items:
          type: object
          additionalProperties: true
          properties:
            id: {type: string}
            type: {type: string, enum: [message, summary, fact, rule, heuristic, person]}
            text: {type: string}
            why: {$ref: AnyObject}
      degraded:
        type: [string, "null"]
        description: Why the search went without vectors, if it did.

  WorkingMemoryUpdateEvent:
    allOf: [{$ref: EventBase}]
    properties:
      type: {const: working_memory_update}
      key: {type: string}
      value:
        description: Null if the note was erased.

  PlanUpdateEvent:
    allOf: [{$ref: EventBase}]
    properties:
      type: {const: plan_update}
      goals:
        type: array
        items:
          type: object
          properties:
            id: {type: integer}
            title: {type: string}
            status: {type: string, enum: [pending, done]}

  HeartbeatEvent:
    description: Sent after 15 s of silence. It has no id and is not stored.
    allOf: [{$ref: EventBase}]
    properties:
      type: {const: heartbeat}

  ErrorEvent:
    description: It follows the phase `errored` and is last. If storage itself failed, it comes alone.
    allOf: [{$ref: EventBase}, {$ref: Error}]
    properties:
      type: {const: error}
