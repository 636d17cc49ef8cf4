operations:
  GET /health:
    operationId: getHealth
    summary: Tell whether the Engine is up
    description: A fault shows only under `subsystems`, since a restart mends neither a provider nor a full disk.
    returns:
      type: object
      properties:
        status: {const: ok}
        uptime_seconds: {type: number}
        subsystems:
          type: object
          properties:
            database: {type: string, enum: [ok, degraded]}
            llm_provider: {type: string, enum: [ok, degraded]}
            asset_directory: {type: string, enum: [ok, degraded]}
            sandbox: {type: string, enum: [unchecked, ok, degraded, unavailable]}

  GET /openapi.json:
    operationId: getOpenApi
    summary: Read this description
    returns: {$ref: AnyObject}

  POST /admin/rotate-key:
    operationId: rotateKey
    summary: Replace the API key
    body:
      type: object
      properties:
        key_hash:
          type: string
          description: The new key's SHA-256.
          pattern: '^[0-9a-fA-F]{64}$'
        overlap_seconds?:
          $ref: Count
          description: How long the old key still works. Settings bound it, and the default is the longest.
    returns:
      type: object
      properties:
        status: {type: string, enum: [rotated, unchanged]}
        previous_key_valid_until: {$ref: TimeOrNull}
    errors:
      403: Only the current key can rotate the key.

  GET /admin/backup:
    operationId: backUp
    summary: Download a consistent copy of the brain
    responses:
      200:
        description: A SQLite file, not redacted.
        content:
          # Generators know only the general type.
          application/octet-stream: &binary
            schema: {type: string, format: binary}
          application/vnd.sqlite3: *binary

  POST /admin/reload-catalog:
    operationId: reloadCatalog
    summary: Read the catalog's files again; all or nothing
    returns:
      type: object
      properties:
        status: {const: reloaded}
        agents: {$ref: Strings}
        tools: {$ref: Strings}
        skills: {$ref: Strings}
        warnings: {$ref: Strings}
    errors:
      422: A file is wrong. The message names it and the field.

  POST /admin/learning/run:
    operationId: runLearning
    summary: Run a learning batch now, and report what it learned
    returns:
      type: object
      properties:
        tasks: {$ref: Count}
        parts: {$ref: Count}
        episodes: {$ref: Count}
        facts: {$ref: Count}
        heuristics: {$ref: Count}
        rules: {$ref: Count}
        people: {$ref: Count}
        soul_changes: {$ref: Count}
        profile: {$ref: Count}
        merged: {$ref: Count}
        closed: {$ref: Count}
        signals: {$ref: Count}
        rejected: {$ref: Count}
        failed:
          type: array
          items:
            allOf: [{$ref: Error}]
            properties:
              task_id: {$ref: TaskId}
