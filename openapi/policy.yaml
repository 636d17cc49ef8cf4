operations:
  GET /permissions/rules:
    operationId: listRules
    summary: List the stored permission rules, oldest first
    parameters:
      - name: task_id
        in: query
        description: Only those that hold for this task.
        schema: {$ref: TaskId}
    returns: {type: array, items: {$ref: StoredRule}}

  POST /permissions/rules:
    operationId: addRule
    summary: Store a permission rule
    body:
      type: object
      properties:
        effect: {$ref: RuleEffect}
        rule: {$ref: Rule}
        task_id?:
          $ref: TaskId
          description: Without it, the rule holds for every task.
    returns: {$ref: StoredRule}
    errors:
      403: It holds one of the Engine's credentials.
      404: There is no such task.

  DELETE /permissions/rules/{id}:
    operationId: deleteRule
    summary: Revoke a stored rule
    parameters:
      - {name: id, in: path, required: true, schema: {type: string, minLength: 1}}
    returns:
      type: object
      properties:
        status: {const: deleted}
        id: {type: string}
    errors:
      404: There is no such rule.

  GET /secrets:
    operationId: listSecrets
    summary: List the stored secrets, without their values
    returns: {type: array, items: {$ref: Secret}}

  PUT /secrets/{name}:
    operationId: putSecret
    summary: Store or replace a secret, which cannot be read back
    parameters:
      - &secret {name: name, in: path, required: true, schema: {$ref: SecretName}}
    body:
      type: object
      properties:
        value: {type: string, minLength: 12, maxLength: 8192}
        hosts:
          type: array
          description: Where it may be sent.
          items: {type: string, examples: [github.com]}
          minItems: 1
          maxItems: 50
    returns: {$ref: Secret}

  DELETE /secrets/{name}:
    operationId: deleteSecret
    summary: Remove a secret
    parameters: [*secret]
    returns: {$ref: DeletedName}
    errors:
      404: There is no such secret.

schemas:
  RuleEffect: {type: string, enum: [allow, ask, deny]}

  Rule:
    type: string
    description: "`Tool` or `Tool(specifier)`."
    minLength: 1
    maxLength: 8192
    examples: [Bash(git push *)]

  StoredRule:
    type: object
    properties:
      id: {type: string}
      effect: {$ref: RuleEffect}
      rule: {$ref: Rule}
      task_id: {type: [string, "null"]}
      created_at: {$ref: Time}

  Permissions:
    type: object
    properties:
      allow?: {type: array, items: {$ref: Rule}}
      ask?: {type: array, items: {$ref: Rule}}
      deny?: {type: array, items: {$ref: Rule}}
      mode?: {type: string, enum: [default, acceptEdits, plan, dontAsk]}

  Outcome:
    type: object
    description: What must hold before the turn is done. It needs `check_command`, `rubric` or both.
    properties:
      check_command?:
        type: string
        description: A bash command that must exit with 0.
        minLength: 1
      rubric?:
        type: string
        description: Criteria that a grader must find met.
        minLength: 1
      max_iterations?: {type: integer, minimum: 1, maximum: 100, default: 3}
      timeout_seconds?: {type: number, minimum: 0.1, maximum: 3600, default: 600}

  SecretName: {type: string, pattern: '^[A-Za-z_][A-Za-z0-9_]{0,63}$'}

  Secret:
    type: object
    properties:
      name: {$ref: SecretName}
      hosts: {$ref: Strings}
      updated_at: {$ref: Time}
      locked:
        type: boolean
        description: No encryption key opens it, so it must be stored again.
