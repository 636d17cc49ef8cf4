operations:
  GET /agents:
    operationId: listAgents
    summary: List the agents of the catalog
    returns:
      type: array
      items:
        type: object
        properties:
          name: {type: string}
          description: {type: string}
          model: {type: [string, "null"]}
          tools: {$ref: Strings}

  GET /tools:
    operationId: listTools
    summary: List the tools, without those that a turn makes for itself
    returns: {type: array, items: {$ref: Tool}}

  PUT /tools/{name}:
    operationId: putTool
    summary: Create or replace a custom tool
    parameters:
      - &tool {name: name, in: path, required: true, schema: {$ref: ToolName}}
    body:
      type: object
      properties:
        description: {type: string, minLength: 1}
        input_schema: {$ref: AnyObject}
        requires_permission?:
          type: boolean
          description: Asks on every call.
        implementation?: {$ref: Implementation}
    returns: {$ref: Tool}
    errors:
      403: The name is built in, or is in the catalog.

  DELETE /tools/{name}:
    operationId: deleteTool
    summary: Remove a custom tool
    parameters: [*tool]
    returns: {$ref: DeletedName}
    errors:
      403: The name is built in, or is in the catalog.
      404: There is no such tool.

  POST /rpc:
    operationId: callDirectly
    summary: Call a tool, a skill or a memory operation, with no task
    body:
      type: object
      properties:
        method:
          type: string
          description: "`tool.NAME`, `skill.NAME` or `memory.OP`."
          minLength: 1
          examples: [tool.read_file, skill.summarizer, memory.search]
        params?: {$ref: AnyObject}
        memory?: {$ref: MemoryChoice}
    returns:
      type: object
      properties:
        result: {type: string}
        error?:
          type: string
          description: Given if the call ran and failed.
        notes?:
          $ref: Strings
          description: What hooks said about the call.
        media?: {type: array, items: {$ref: MediaBlock}}
    errors:
      403: A rule or a hook denies the call, it would wait for an answer, or it holds one of the Engine's credentials. Nothing ran.
      404: There is no such method.
      429: The provider limits the rate of a skill's model call.
      502: The provider failed a skill's model call.
      504: The provider did not answer a skill's model call in time.

  GET /skills:
    operationId: listSkills
    summary: List the skills
    returns: {type: array, items: {$ref: SkillSummary}}

  POST /skills/create:
    operationId: createSkill
    summary: Create a custom skill
    body: {$ref: NewSkill}
    returns: {$ref: Skill}
    errors:
      403: It holds one of the Engine's credentials.
      409: The name is taken.

  GET /skills/{name}:
    operationId: getSkill
    summary: Read a skill
    parameters:
      - &skill {name: name, in: path, required: true, schema: {$ref: SkillName}}
    returns: {$ref: Skill}
    errors:
      404: There is no such skill.

  PUT /skills/{name}:
    operationId: updateSkill
    summary: Replace the fields of a custom skill that are given
    parameters: [*skill]
    body: {$ref: SkillFields}
    returns: {$ref: Skill}
    errors:
      403: It is a platform skill.
      404: There is no such skill.

  DELETE /skills/{name}:
    operationId: deleteSkill
    summary: Remove a custom skill
    parameters: [*skill]
    returns: {$ref: DeletedName}
    errors:
      403: It is a platform skill.
      404: There is no such skill.

schemas:
  ToolName: {type: string, pattern: '^[A-Za-z_][A-Za-z0-9_.-]{0,63}$'}

  Tool:
    type: object
    properties:
      name: {type: string}
      description: {type: string}
      input_schema: {$ref: AnyObject}
      source: {type: string, enum: [builtin, skill, connector, catalog, custom]}
      requires_permission?: {type: boolean}
      implementation?: {$ref: Implementation}

  Implementation:
    oneOf:
      - type: "null"
        description: Nothing runs. The client reads the call's input from the stream.
      - $ref: WrapperImplementation
      - $ref: McpImplementation
      - $ref: CommandImplementation
      - $ref: HttpImplementation
      - $ref: ClientImplementation

  WrapperImplementation:
    type: object
    description: Wraps a built-in tool or a skill.
    properties:
      kind: {type: string, enum: [platform, skill]}
      ref: {type: string}

  McpImplementation:
    type: object
    description: Wraps a connector's tool.
    properties:
      kind: {const: mcp}
      ref:
        type: object
        properties:
          server: {type: string}
          action: {type: string}

  CommandImplementation:
    type: object
    description: Runs a program in the sandbox, with the input as JSON on its standard input.
    properties:
      kind: {const: command}
      ref: {$ref: Strings, minItems: 1}

  HttpImplementation:
    type: object
    description: Calls the product's API. `${NAME}` in a header stands for a stored secret.
    properties:
      kind: {const: http}
      ref:
        type: object
        properties:
          url: {type: string}
          method?: {type: string, enum: [GET, POST, PUT, PATCH, DELETE]}
          headers?: {type: object, additionalProperties: {type: string}}

  ClientImplementation:
    type: object
    description: The application runs it, and answers a `client_tool` request.
    properties:
      kind: {const: client}

  SkillName: {type: string, maxLength: 64, pattern: '^[a-z0-9]+(-[a-z0-9]+)*$'}

  SkillFields:
    type: object
    properties:
      description?: {type: string, minLength: 1, maxLength: 1024}
      category?: {type: string}
      prompt?: {type: string}
      scripts?: {$ref: Scripts}
      capabilities?: {$ref: Strings}
      tools?:
        $ref: Strings
        description: What it may call, within its caller's tools.

  NewSkill:
    description: It needs `prompt` or `scripts`.
    allOf: [{$ref: SkillFields}, {required: [description]}]
    properties:
      name: {$ref: SkillName}
    examples: [{name: haiku, description: Writes a haiku., prompt: Write a haiku about the input.}]

  SkillSummary:
    type: object
    properties:
      name: {$ref: SkillName}
      description: {type: string}
      source: {type: string, enum: [platform, custom]}
      category: {type: string}
      confidence: {type: number}

  Skill:
    allOf: [{$ref: SkillSummary}]
    properties:
      prompt_template: {type: string}
      scripts: {$ref: Scripts}
      capabilities: {$ref: Strings}
      tools: {$ref: Strings}

  Scripts:
    type: object
    description: The text of each file, by its relative path.
    maxProperties: 500
    additionalProperties: {type: string}

  DeletedName:
    type: object
    properties:
      status: {const: deleted}
      name: {type: string}
