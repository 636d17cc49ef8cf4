operations:
  GET /assets/servers:
    operationId: listServers
    summary: List the MCP servers that are connected or in the catalog
    returns: {type: array, items: {$ref: Server}}

  GET /assets/connections:
    operationId: listConnections
    summary: List the connections
    returns: {type: array, items: {$ref: Server}}

  POST /assets/connect:
    operationId: connectServer
    summary: Connect to an MCP server, or begin its sign-in
    body:
      type: object
      properties:
        server_name: {type: string, pattern: '^[A-Za-z0-9_-]{1,64}$'}
        server_config?: {$ref: ServerConfig}
        return_url?:
          type: string
          description: Where the browser goes after a sign-in.
      examples: [{server_name: tracker, server_config: {url: "http://127.0.0.1:3000/mcp"}}]
    returns: {$ref: Connected}
    errors:
      401: The Engine's key is wrong, or the server's sign-in has expired.
      403: The server wants scopes that the last sign-in did not grant.
      404: No server has that name, and no `server_config` was given.
      409: &busy Another request is connecting or disconnecting that server.
      502: &unreachable The server could not be reached, or refused.

  GET /assets/oauth/callback:
    operationId: finishSignInFromBrowser
    summary: Finish a sign-in, as the authorization server's redirect target
    description: The single-use `state` stands in for the key.
    parameters:
      - {name: state, in: query, required: true, schema: {type: string}}
      - {name: code, in: query, schema: {type: string}}
      - {name: iss, in: query, schema: {type: string}}
      - {name: error, in: query, schema: {type: string}}
      - {name: error_description, in: query, schema: {type: string}}
    returns: {$ref: Connected}
    responses: &redirect
      302:
        description: Connected, and a `return_url` was given.
        headers:
          Location: {required: true, schema: {type: string}}
        content:
          application/json:
            schema: {$ref: Connected}
    errors:
      403: &declined The person declined.
      409: *busy
      502: *unreachable

  POST /assets/callback:
    operationId: finishSignIn
    summary: Finish a sign-in whose redirect the application received
    body:
      type: object
      description: It needs `code` or `error`.
      properties:
        state: {type: string, minLength: 1}
        code?: {type: string}
        iss?: {type: string}
        error?: {type: string}
        error_description?: {type: string}
    returns: {$ref: Connected}
    responses: *redirect
    errors:
      403: *declined
      409: *busy
      502: *unreachable

  DELETE /assets/connections/{ref_id}:
    operationId: disconnectServer
    summary: Revoke and remove a connection
    parameters:
      - {name: ref_id, in: path, required: true, schema: {type: string}}
    returns:
      type: object
      properties:
        status: {const: deleted}
        ref_id: {type: string}
    errors:
      404: There is no such connection.
      409: *busy

schemas:
  Server:
    type: object
    properties:
      ref_id:
        type: [string, "null"]
        description: Null for a server of the catalog that is not connected.
      server_name: {type: string}
      display_name: {type: string}
      transport: {type: string, enum: [stdio, http, sse, websocket, unknown]}
      auth_method: {type: string, enum: [none, api_key, oauth]}
      status: {type: string, enum: [available, connected, pending_oauth, expired, degraded, disabled]}
      scopes: {$ref: Strings}
      expires_at: {$ref: TimeOrNull}
      protocol_version: {type: [string, "null"]}
      tool_count: {$ref: Count}
      problem: {type: [string, "null"]}

  Connected:
    type: object
    properties:
      ref_id: {type: string, pattern: ^conn-}
      server_name: {type: string}
      status: {type: string, enum: [connected, pending_oauth]}
      auth_url?:
        type: string
        description: Where the person must sign in.
      return_url?: {type: string}

  ServerConfig:
    type: object
    description: An entry of the usual `mcpServers` form, with `command` or `url`.
    properties:
      command?: {type: string}
      args?: {type: array, items: {type: [string, number, boolean]}}
      env?: &texts {type: object, additionalProperties: {type: [string, number, boolean]}}
      cwd?: {type: string}
      sandbox?:
        type: [boolean, object]
        properties:
          network?: {type: boolean}
          read_paths?: {$ref: Strings}
          write_paths?: {$ref: Strings}
      url?: {type: string}
      type?:
        type: string
        description: "`sse` chooses the older HTTP transport."
      headers?: *texts
      oauth?:
        type: [boolean, object]
        properties:
          client_id?: {type: string}
          client_secret?: {type: string}
          issuer?: {type: string}
          client_metadata_url?: {type: string}
          scopes?: {$ref: Strings}
          assume_s256?:
            type: boolean
            description: Use PKCE with an authorization server that does not say whether it offers it.
      display_name?: {type: string}
      disabled?: {type: boolean}
      includeTools?:
        $ref: Strings
        description: Names and patterns of the only tools to offer.
      excludeTools?: &excluded
        $ref: Strings
        description: Names and patterns of tools never to offer.
      disabledTools?: *excluded
      trusted?: {type: boolean}
      protocol?: {type: string, enum: [auto, legacy, modern]}
      idle_seconds?: {type: number, minimum: 0, maximum: 86400}
      timeout_seconds?: {type: number, minimum: 0.1, maximum: 86400}
      start_timeout_seconds?: {type: number, minimum: 0.1, maximum: 86400}
