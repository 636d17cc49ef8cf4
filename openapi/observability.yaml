operations:
  POST /observability/query:
    operationId: queryEvents
    summary: Filter or group the stored events
    body:
      type: object
      properties:
        where?:
          type: object
          description: By field. All must hold.
          propertyNames: {$ref: EventField}
          additionalProperties: {$ref: Filter}
        since?: {$ref: GivenTime}
        until?:
          $ref: GivenTime
          description: It is excluded.
        group_by?: {type: array, maxItems: 4, items: {$ref: EventField}}
        measures?:
          type: array
          maxItems: 10
          items:
            type: string
            description: A count, or a function of a field that is a number or a flag.
            pattern: '^(count|(sum|avg|min|max|p[1-9][0-9]?)\([a-z_]+\))$'
        order?: {type: string, enum: [asc, desc]}
        limit?: {type: integer, minimum: 1, maximum: 1000, default: 100}
        cursor?: {type: string, pattern: '^[0-9]+$'}
      examples:
        - {where: {kind: tool_call}, limit: 10}
        - {group_by: [tool], measures: [count, p95(duration_ms)]}
    returns:
      type: object
      properties:
        events?: {type: array, items: {$ref: StoredEvent}}
        groups?:
          type: array
          description: In place of `events`, with `group_by` or `measures`. Members have the query's names.
          items: {$ref: AnyObject}
        next_cursor: {type: [string, "null"]}

  GET /usage:
    operationId: getUsage
    summary: Read tokens and cost by day, model, purpose and task
    parameters:
      - {name: task_id, in: query, schema: {$ref: TaskId}}
      - {name: from, in: query, description: The first day in UTC., schema: {type: string, format: date}}
      - {name: to, in: query, description: The last day in UTC., schema: {type: string, format: date}}
      - name: limit
        in: query
        description: How many tasks to list, the largest first.
        schema: {type: integer, minimum: 1, maximum: 10000, default: 100}
    returns:
      type: object
      properties:
        total: {$ref: UsageTotal}
        by_day:
          type: array
          items: {allOf: [{$ref: UsageTotal}], properties: {day: {type: string, format: date}}}
        by_model:
          type: array
          items: {allOf: [{$ref: UsageTotal}], properties: {model: {type: string}}}
        by_purpose:
          type: array
          items: {allOf: [{$ref: UsageTotal}], properties: {purpose: {type: string}}}
        by_task:
          type: array
          items: {allOf: [{$ref: UsageTotal}], properties: {task_id: {type: [string, "null"]}}}

  GET /metrics:
    operationId: getMetrics
    summary: Read the metrics
    responses:
      200:
        description: Prometheus's text format.
        content:
          text/plain:
            schema: {type: string}

schemas:
  EventField:
    type: string
    enum: [kind, level, task_id, message, day, hour, minute, turn_id, model, purpose, outcome, tool, agent, source, error,
           reason, logger, request_id, id, by, span_id, parent_span_id, duration_ms, waited_ms, input_tokens, output_tokens,
           cache_hit_tokens, cache_write_tokens, cost_usd, ratio, failed, granted]

  Operand:
    description: It must have the field's type.
    type: [string, number, boolean]

  Filter:
    oneOf:
      - $ref: Operand
      - &choices {type: array, maxItems: 100, items: {$ref: Operand}}
      - type: object
        additionalProperties: false
        properties:
          eq?: {$ref: Operand}
          ne?: {$ref: Operand}
          lt?: {$ref: Operand}
          lte?: {$ref: Operand}
          gt?: {$ref: Operand}
          gte?: {$ref: Operand}
          in?: *choices
          exists?: {type: boolean}
          contains?: {type: string}

  StoredEvent:
    type: object
    description: The other members depend on `kind`.
    additionalProperties: true
    properties:
      event_id: {$ref: Count}
      timestamp: {$ref: Time}
      kind: {type: string}
      level: {type: string, enum: [debug, info, warning, error]}
      task_id: {type: [string, "null"]}
      message: {type: [string, "null"]}

  UsageTotal:
    allOf: [{$ref: Usage}]
    properties:
      calls: {$ref: Count}
