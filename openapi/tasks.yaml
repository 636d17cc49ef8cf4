operations:
  GET /tasks:
    operationId: listTasks
    summary: List tasks, most recently active first
    parameters:
      - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}}
      - &cursor
        name: cursor
        in: query
        description: The `next_cursor` of the page before.
        schema: {type: string, pattern: '^[0-9]+$'}
      - name: q
        in: query
        description: Each of its words must be in the title, or in what the user or the assistant wrote.
        schema: {type: string, maxLength: 250}
      - {name: status, in: query, schema: {$ref: TaskStatus}}
      - name: metadata
        in: query
        description: Pairs that the task must have, each as `metadata[KEY]=VALUE`.
        style: deepObject
        explode: true
        schema: {$ref: Metadata}
    returns:
      type: object
      properties:
        tasks: {type: array, items: {$ref: Task}}
        next_cursor: {type: [string, "null"]}

  GET /tasks/{id}:
    operationId: getTask
    summary: Read a task and its messages
    description: Pages go from the newest message back. Without `limit` there is one page.
    parameters:
      - &task {name: id, in: path, required: true, schema: {$ref: TaskId}}
      - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000}}
      - *cursor
      - name: branch
        in: query
        description: The id of a message. The conversation is then the newest one that holds it.
        schema: {type: string}
    returns:
      allOf: [{$ref: Task}]
      properties:
        messages: {type: array, items: {$ref: Message}}
        next_cursor: {type: [string, "null"]}
        branches:
          type: array
          description: The conversations that edits and retries have left, newest first.
          items: {$ref: Branch}
    errors:
      404: There is no such task or branch.

  PATCH /tasks/{id}:
    operationId: updateTask
    summary: Change a task's title or metadata
    parameters: [*task]
    body:
      type: object
      properties:
        title?: {$ref: TitleChange}
        metadata?: {$ref: MetadataChange}
    returns: {$ref: Task}
    errors:
      404: There is no such task.

  DELETE /tasks/{id}:
    operationId: deleteTask
    summary: Cancel a task, and erase it and what was learned only from it
    parameters:
      - *task
      - name: dry_run
        in: query
        description: Lists what would go or change, and changes nothing.
        schema: {type: boolean, default: false}
    returns:
      allOf: [{$ref: ErasureChanges}]
      properties:
        task_id: {$ref: TaskId}
    errors:
      404: There is no such task.

  GET /tasks/{id}/jobs:
    operationId: listJobs
    summary: List a task's background commands, oldest first
    parameters: [*task]
    returns: {type: array, items: {$ref: Job}}
    errors:
      404: There is no such task.

  DELETE /tasks/{id}/jobs/{job}:
    operationId: stopJob
    summary: End a job and all that it started
    parameters:
      - *task
      - {name: job, in: path, required: true, schema: {type: string}}
    returns: {$ref: Job}
    errors:
      404: There is no such task or job.

  POST /tasks/{id}/fork:
    operationId: forkTask
    summary: Make a new task with a copy of the history
    parameters: [*task]
    body:
      type: object
      properties:
        new_task_id: {$ref: TaskId}
        message_id?:
          type: string
          description: The last message to copy.
    returns: {$ref: Task}
    errors:
      404: There is no such task or message.
      409: The new id is taken, or the task has been rewound to its start.

  POST /tasks/{id}/rewind:
    operationId: rewindTask
    summary: Take the conversation, the files and memory back to before a message
    parameters: [*task]
    body:
      type: object
      properties:
        message_id?:
          type: string
          description: One of the user's messages.
        undo?:
          type: string
          description: The `rewind_id` of the rewind to take back.
        dry_run?: {type: boolean}
        force?:
          type: boolean
          description: Also replaces the files in `conflicts`, unless one holds content that has no other copy.
      if: {required: [undo]}
      then: {not: {required: [message_id]}}
      else: {required: [message_id]}
    returns: {$ref: Rewind}
    errors:
      404: There is no such task, message or rewind.
      409: The task is not idle.

  GET /tasks/{id}/context:
    operationId: getTaskContext
    summary: See what a task's model is sent at this point
    parameters: [*task]
    returns: {$ref: ModelContext}
    errors:
      404: There is no such task.
      422: The task's agent or folders are no longer there.

  GET /tasks/{id}/diff:
    operationId: getTaskDiff
    summary: Read what a task has changed in its files, as patches for `git apply`
    parameters:
      - *task
      - name: message_id
        in: query
        description: Only the turn that this message belongs to.
        schema: {type: string}
    returns:
      type: object
      properties:
        files:
          type: array
          items:
            type: object
            properties:
              path: {type: string}
              root:
                type: string
                description: The folder at which the patch's paths start.
              action: {type: string, enum: [create, modify, delete]}
              patch:
                type: string
                description: Empty if it is `omitted`.
              omitted?: {type: string, enum: [restricted, secret, too_large, no_copy, not_utf8]}
              mixed?:
                type: boolean
                description: The patch also has someone else's change, which could not be told apart.
        not_shown:
          type: array
          description: Changes that may be the task's, but are not recorded as such.
          items:
            type: object
            properties:
              path: {type: [string, "null"]}
              reason: {type: string}
    errors:
      404: There is no such task or message.
      503: The patches cannot be made now.

  POST /feedback:
    operationId: giveFeedback
    summary: Store feedback for the Learning Centre
    body:
      type: object
      properties:
        task_id: {$ref: TaskId}
        signal: {type: string, enum: [correction, gotcha, reinforcement]}
        message_id?: {type: string}
        comment?: {type: string, maxLength: 16000}
    returns:
      type: object
      properties:
        status:
          type: string
          description: Feedback on a task that has storing turned off is ignored, and has no id.
          enum: [stored, ignored]
        id: {type: [string, "null"]}
    errors:
      404: There is no such task or message.
      409: The task has been rewound to its start, and no `message_id` was given.

schemas:
  Task:
    type: object
    properties:
      task_id: {$ref: TaskId}
      title:
        type: [string, "null"]
        description: The one that was given, or else the start of the first message. Null if that has no text.
      metadata: {$ref: Metadata}
      status: {$ref: TaskStatus}
      memory: {$ref: MemoryAccess}
      created_at: {$ref: Time}
      updated_at: {$ref: Time}
      cwd:
        type: [string, "null"]
        description: Null stands for the first root.
      roots:
        type: [array, "null"]
        items: {type: string}
        description: Null stands for all the allowed roots.
      usage: {$ref: Usage}
      pending: {type: array, maxItems: 1, items: {$ref: PendingRequest}}
      last_event_id:
        $ref: EventId
        description: Replay from here continues the messages.

  TaskStatus: {type: string, enum: [idle, running, waiting]}

  TitleChange:
    type: string
    maxLength: 512
    description: The task's title. An empty one goes back to the start of the first message.

  Metadata:
    type: object
    additionalProperties: {type: string}

  MetadataChange:
    type: object
    description: Pairs for the task, which may have 16. Null removes a pair, and those that are not named stay.
    maxProperties: 32
    propertyNames: {minLength: 1, maxLength: 64}
    additionalProperties: {type: [string, "null"], maxLength: 512}

  Branch:
    type: object
    properties:
      message_id:
        type: string
        description: Its first message that no newer branch has.
      parent_id:
        type: [string, "null"]
        description: The message before that one.

  Rewind:
    type: object
    properties:
      task_id: {$ref: TaskId}
      rewind_id:
        type: [string, "null"]
        description: Null in a dry run.
      dry_run: {type: boolean}
      messages:
        type: object
        properties:
          removed: {$ref: Strings}
          restored: {$ref: Strings}
      memory:
        type: object
        properties:
          removed: &items
            type: array
            items:
              type: object
              properties:
                id: {type: string}
                kind: {type: string, enum: [episode, fact, person, alias, relationship, soul_change]}
                text: {type: string}
          restored: *items
      files:
        type: array
        items:
          type: object
          properties:
            path: {type: string}
            action: {type: string, enum: [create, modify, delete]}
      conflicts:
        $ref: Strings
        description: >-
          Paths left alone because someone else changed them too, no record shows the change to be the task's, or they
          may hold the last copy of a file that cannot be restored.
      not_restored:
        type: array
        items:
          type: object
          properties:
            path:
              type: [string, "null"]
              description: Null for a stretch of work without a checkpoint.
            reason: {type: string}
      irreversible:
        type: array
        items:
          type: object
          properties:
            kind: {type: string, enum: [tool_call, network, repository_refs, repository_index]}
            tool?: {type: string}
            tool_call_id?: {type: string}
            host?: {type: string}
            path?: {type: string}

  Usage:
    type: object
    description: Both cache counts are parts of `input_tokens`.
    properties:
      input_tokens: {$ref: Count}
      output_tokens: {$ref: Count}
      cache_hit_tokens: {$ref: Count}
      cache_write_tokens: {$ref: Count}
      cost_usd:
        type: [number, "null"]
        description: Null if the price is unknown.

  Message:
    type: object
    properties:
      id: {type: string}
      role: {type: string, enum: [user, assistant, tool]}
      provider?: {type: string}
      model?:
        type: string
        description: The model that wrote a reply.
      usage?: {$ref: Usage}
      versions?:
        $ref: Strings
        description: The ids of the messages that edits and retries have put in this place, itself included, oldest first.
      created_at: {$ref: Time}
      content:
        type: array
        items:
          oneOf:
            - $ref: TextBlock
            - $ref: ThinkingBlock
            - $ref: MediaBlock
            - $ref: ToolUseBlock
            - $ref: ToolResultBlock

  ModelContext:
    type: object
    properties:
      model: {type: string}
      provider: {type: string}
      system: {type: string}
      tools: {type: array, items: {$ref: OfferedTool}}
      messages: {type: array, items: {$ref: ContextMessage}}
      tokens:
        type: integer
        description: The size of the request. It is the provider's last count, and an estimate for what has come since.
      context_window: {type: integer}

  OfferedTool:
    type: object
    properties:
      name: {type: string}
      description: {type: string}
      input_schema: {$ref: AnyObject}

  ContextMessage:
    type: object
    properties:
      role: {type: string, enum: [user, assistant, tool]}
      content:
        type: array
        items:
          oneOf:
            - $ref: TextBlock
            - $ref: ContextBlock
            - $ref: ThinkingBlock
            - $ref: MediaBlock
            - $ref: ToolUseBlock
            - $ref: ToolResultBlock

  ContextBlock:
    description: Text that the Engine has added for the model, and that a task's messages do not show.
    type: object
    properties:
      type: {const: context}
      source:
        type: string
        description: What added it, such as `time`, `summary` or `hook`.
      text: {type: string}

  ThinkingBlock:
    type: object
    properties:
      type: {const: thinking}
      text: {type: string}

  ToolUseBlock:
    type: object
    properties:
      type: {const: tool_use}
      id: {type: string}
      name: {type: string}
      input: {$ref: AnyObject}

  ToolResultBlock:
    allOf: [{$ref: ToolOutcome}]
    properties:
      type: {const: tool_result}

  Job:
    type: object
    properties:
      id: {type: string}
      command: {type: string}
      status: {type: string, enum: [running, exited, timed_out, stopped, failed]}
      exit_code: {type: [integer, "null"]}

  ToolOutcome:
    type: object
    properties:
      tool_call_id: {type: string}
      output: {type: string}
      error?:
        type: string
        description: On failure. It starts with a reason, such as `permission_denied`.
