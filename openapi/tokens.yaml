operations:
  POST /tokens:
    operationId: createToken
    summary: Make a short-lived token for one task, to use as a bearer key
    description: The settings of a turn that are given here hold for every turn that the token starts.
    body: {$ref: TokenRequest}
    returns: {$ref: Token}
    errors:
      403: Its settings hold one of the Engine's credentials.

  DELETE /tokens:
    operationId: revokeTokens
    summary: Revoke every token of a task
    parameters:
      - {name: task_id, in: query, required: true, schema: {$ref: TaskId}}
    returns:
      type: object
      properties:
        status: {const: deleted}
        revoked: {$ref: Count}

schemas:
  TokenScope: {type: string, enum: [read, send, answer]}

  TokenRequest:
    type: object
    allOf: [{$ref: TurnOptions}]
    additionalProperties: false
    properties:
      task_id:
        $ref: TaskId
        description: The task need not exist yet.
      scopes: {type: array, items: {$ref: TokenScope}, minItems: 1}
      ttl_seconds?: {type: integer, minimum: 1, maximum: 86400, default: 900}
      client_tools?: {$ref: ClientTools}
      context?:
        description: Text or JSON from the application, which goes with each message that the token sends.

  Token:
    type: object
    properties:
      token:
        type: string
        description: It is shown only here.
        pattern: ^engt_
      expires_at: {$ref: Time}
