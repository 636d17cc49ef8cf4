operations:
  POST /memory/episodes/search:
    operationId: searchEpisodes
    summary: Search what was said
    body: {$ref: MemoryQuery}
    responses:
      200:
        description: Best first.
        headers: &degraded
          X-Memory-Degraded:
            description: Sent if the search went without vectors that it should have had.
            schema: {type: string, enum: ["true"]}
        content:
          application/json:
            schema:
              type: array
              items: {allOf: [{$ref: Episode}, {$ref: Hit}]}

  POST /memory/knowledge/search:
    operationId: searchKnowledge
    summary: Search facts, rules and heuristics
    body: {$ref: MemoryQuery}
    responses:
      200:
        description: Best first.
        headers: *degraded
        content:
          application/json:
            schema:
              type: array
              items: {allOf: [{$ref: Fact}, {$ref: Hit}]}

  POST /memory/social/search:
    operationId: searchPeople
    summary: Search people and their relationships
    body: {$ref: MemoryQuery}
    responses:
      200:
        description: Best first.
        headers: *degraded
        content:
          application/json:
            schema:
              type: array
              items: {allOf: [{$ref: Person}, {$ref: Hit}]}

  POST /memory/episodes:
    operationId: addEpisodes
    summary: Store one episode, or several in conversation order; all or none
    body:
      oneOf: [{$ref: NewEpisode}, {type: array, items: {$ref: NewEpisode}}]
    returns:
      type: object
      properties:
        ids: {$ref: Strings}
    errors:
      409: "`task_id` names a task that has storing turned off, or is in another scope."

  POST /memory/knowledge:
    operationId: addFact
    summary: Store a fact, which may merge with a duplicate or replace earlier values
    body: {$ref: NewFact}
    returns:
      allOf: [{$ref: Fact}]
      properties:
        merged: {type: boolean}
        replaced: {$ref: Strings}

  POST /memory/knowledge/{id}/reopen:
    operationId: reopenFact
    summary: Undo the replacement of a fact
    parameters:
      - &item {name: id, in: path, required: true, schema: {type: string}}
    returns: {$ref: Fact}
    errors:
      404: There is no such fact.

  POST /memory/social:
    operationId: addPerson
    summary: Store a person, or add to one who is known
    body:
      type: object
      properties:
        name: {type: string, minLength: 1}
        scope?: {$ref: Scope}
        aliases?: {$ref: Strings}
        relationships?:
          type: array
          items:
            type: object
            properties:
              relation: {type: string, minLength: 1, examples: [sister]}
              other: {type: string, minLength: 1, examples: [user]}
    returns: {$ref: Person}

  GET /memory/episodes:
    operationId: listEpisodes
    summary: List messages and summaries, the latest to be stored first
    parameters:
      - &limit {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}}
      - &cursor
        name: cursor
        in: query
        description: The `next_cursor` of the page before.
        schema: {type: string, pattern: "^[0-9]{1,18}$"}
      - &in_scope
        name: scope
        in: query
        description: Only the items of this scope. Empty means the unscoped. Without it, all are listed.
        schema: {type: string, maxLength: 128}
      - &from_task
        name: task_id
        in: query
        description: Only what came from this task.
        schema: {type: string}
      - {name: type, in: query, schema: {type: string, enum: [message, summary]}}
      - {name: speaker, in: query, schema: {type: string}}
      - &since
        name: since
        in: query
        description: The earliest `occurred_at` of an episode, or `valid_from` of a fact.
        schema: {$ref: GivenTime}
      - &until
        name: until
        in: query
        description: That time must be before this.
        schema: {$ref: GivenTime}
    returns:
      type: object
      properties:
        items: {type: array, items: {$ref: StoredEpisode}}
        next_cursor: {type: [string, "null"]}

  GET /memory/knowledge:
    operationId: listFacts
    summary: List facts, rules and heuristics, the latest to be stored first
    parameters:
      - *limit
      - *cursor
      - *in_scope
      - *from_task
      - {name: type, in: query, schema: {$ref: FactType}}
      - {name: subject, in: query, schema: {type: string}}
      - {name: attribute, in: query, schema: {type: string}}
      - {name: status, in: query, schema: {type: string, enum: [current, ended]}}
      - *since
      - *until
    returns:
      type: object
      properties:
        items: {type: array, items: {$ref: StoredFact}}
        next_cursor: {type: [string, "null"]}

  GET /memory/social:
    operationId: listSocial
    summary: List people, or relationships, the latest to be stored first
    parameters:
      - *limit
      - *cursor
      - *in_scope
      - *from_task
      - {name: type, in: query, schema: {type: string, enum: [person, relationship], default: person}}
      - name: name
        in: query
        description: Only the people with this name or alias, or their relationships.
        schema: {type: string}
    returns:
      type: object
      properties:
        items: {type: array, items: {$ref: SocialItem}}
        next_cursor: {type: [string, "null"]}

  GET /memory/scopes:
    operationId: listScopes
    summary: List the scopes that have items
    returns: {type: array, items: {$ref: ScopeSummary}}

  GET /memory/episodes/{id}:
    operationId: getEpisode
    summary: Read a message or a summary, with its sources
    parameters: [*item]
    returns: {$ref: StoredEpisode}
    errors:
      404: There is no such episode.

  GET /memory/knowledge/{id}:
    operationId: getFact
    summary: Read a fact, a rule or a heuristic, with its sources
    parameters: [*item]
    returns: {$ref: StoredFact}
    errors:
      404: There is no such fact.

  GET /memory/social/{id}:
    operationId: getSocialItem
    summary: Read a person or a relationship, with its sources
    parameters: [*item]
    returns: {$ref: SocialItem}
    errors:
      404: There is no such item.

  PATCH /memory/episodes/{id}:
    operationId: correctEpisode
    summary: Correct what memory holds of a message or a summary
    description: &patching A member that equals the item's own is ignored. Any other that is not listed is refused.
    parameters: [*item]
    body:
      type: object
      properties:
        content?: {type: string, minLength: 1}
        speaker?: {type: [string, "null"]}
        occurred_at?: {$ref: GivenTime}
    returns: {allOf: [{$ref: StoredEpisode}, {$ref: Correction}]}
    errors:
      404: There is no such episode.

  PATCH /memory/knowledge/{id}:
    operationId: correctFact
    summary: Correct a fact, a rule or a heuristic
    description: *patching
    parameters: [*item]
    body:
      type: object
      properties:
        content?: {type: string, minLength: 1}
        subject?: {type: string, minLength: 1}
        attribute?: {type: [string, "null"]}
        value?: {type: [string, "null"]}
        type?: {$ref: FactType}
        confidence?: {type: number, minimum: 0, maximum: 1}
        valid_from?: {$ref: GivenTime}
        valid_until?:
          anyOf: [{$ref: GivenTime}, {type: "null"}]
    returns: {allOf: [{$ref: StoredFact}, {$ref: Correction}]}
    errors:
      404: There is no such fact.
      409: Another fact says the same, or a later value ends this one before `valid_until`.

  PATCH /memory/social/{id}:
    operationId: correctSocialItem
    summary: Correct a person or a relationship
    description: *patching
    parameters: [*item]
    body:
      type: object
      properties:
        name?: {type: string, minLength: 1, description: Of a person.}
        aliases?: {$ref: Strings, maxItems: 100, description: Of a person. It replaces the list.}
        person?: {type: string, minLength: 1, description: Of a relationship.}
        relation?: {type: string, minLength: 1, description: Of a relationship.}
        other?: {type: string, minLength: 1, description: Of a relationship.}
    returns:
      oneOf: [{$ref: CorrectedPerson}, {$ref: CorrectedRelationship}]
    errors:
      404: There is no such item.
      409: Somebody else has that name, or the relationship is known already.

  DELETE /memory/episodes/{id}:
    operationId: forgetEpisode
    summary: Forget a message, its turn's replies and what came only from them
    parameters:
      - *item
      - &dry_run
        name: dry_run
        in: query
        description: Lists what would go or change, and changes nothing.
        schema: {type: boolean, default: false}
    returns: {$ref: Erasure}
    errors:
      404: There is no such episode.

  DELETE /memory/knowledge/{id}:
    operationId: forgetFact
    summary: Forget a fact, the sentences that state it and its recalled copies
    parameters: [*item, *dry_run]
    returns: {$ref: Erasure}
    errors:
      404: There is no such fact.

  DELETE /memory/social/{id}:
    operationId: forgetPerson
    summary: Forget a person, an alias or a relationship
    parameters: [*item, *dry_run]
    returns: {$ref: Erasure}
    errors:
      404: There is no such item.

  GET /memory/soul:
    operationId: getSoul
    summary: Read the soul
    parameters:
      - &of_scope
        name: scope
        in: query
        description: The soul as this scope has it.
        schema: {$ref: Scope}
    returns: {$ref: Soul}

  GET /memory/soul/full:
    operationId: getFullSoul
    summary: Read the soul with its history
    parameters: [*of_scope]
    returns: {$ref: FullSoul}

  PUT /memory/soul:
    operationId: putSoul
    summary: Replace the parts of the soul that are given
    parameters: [*of_scope]
    body:
      type: object
      properties:
        identity?: {type: string}
        values?: {$ref: Strings, maxItems: 200}
        patterns?: {$ref: Strings, maxItems: 200}
        profile?:
          type: array
          maxItems: 20
          description: The user's whole profile. A text has at most 300 bytes.
          items: {$ref: WantedProfileEntry}
    returns: {$ref: Soul}

  DELETE /memory/soul/{id}:
    operationId: forgetSoulChange
    summary: Forget an entry of the user's profile with its facts, or another change to the soul
    parameters: [*item, *dry_run]
    returns: {$ref: Erasure}
    errors:
      404: There is no such item.

  GET /memory/status:
    operationId: getMemoryStatus
    summary: Read the state of embedding
    returns:
      type: object
      properties:
        embedding:
          type: [object, "null"]
          description: Null without an embedder.
          properties:
            model: {type: string}
            pending: {$ref: Count}
            problem: {type: [string, "null"]}

  GET /memory/export:
    operationId: exportMemory
    summary: Export all memory and custom skills, without credentials
    returns: {$ref: Bundle}

  POST /memory/import:
    operationId: importMemory
    summary: Import a bundle of up to 4 GiB; atomic and repeatable
    body: {$ref: Bundle}
    returns:
      type: object
      properties:
        status: {const: imported}
        imported:
          type: object
          description: How many new items each list of the bundle gave.
          additionalProperties: {$ref: Count}
        skipped: {$ref: Count}
        ignored:
          $ref: Strings
          description: Lists that this release does not know.
    errors:
      403: A skill holds one of the Engine's credentials.
      409: An item comes from a message that was forgotten.

schemas:
  Scope:
    type: string
    description: The name of a part of memory that only its own tasks and searches see.
    minLength: 1
    maxLength: 128
    examples: [work]

  MemoryChoice:
    type: object
    description: What a task may do with long-term memory. It stays for the task.
    additionalProperties: false
    properties:
      recall?: {type: boolean, description: Whether the model is shown memory. True at first.}
      store?: {type: boolean, description: True at first. Once off it stays off.}
      scope?:
        description: Once it is in one, the task cannot leave it.
        anyOf: [{$ref: Scope}, {type: "null"}]

  MemoryAccess:
    type: object
    properties:
      recall: {type: boolean}
      store: {type: boolean}
      scope: {type: [string, "null"]}

  ScopeSummary:
    type: object
    properties:
      scope: {$ref: Scope}
      episodes: {$ref: Count}
      knowledge: {$ref: Count}
      social: {$ref: Count, description: How many people it has.}

  StoredEpisode: {allOf: [{$ref: Episode}, {$ref: Provenance}]}
  StoredFact: {allOf: [{$ref: Fact}, {$ref: Provenance}]}
  StoredPerson: {allOf: [{$ref: Person}, {$ref: Provenance}]}
  StoredRelationship: {allOf: [{$ref: Relationship}, {$ref: Provenance}]}
  SocialItem: {oneOf: [{$ref: StoredPerson}, {$ref: StoredRelationship}]}
  CorrectedPerson: {allOf: [{$ref: StoredPerson}, {$ref: Correction}]}
  CorrectedRelationship: {allOf: [{$ref: StoredRelationship}, {$ref: Correction}]}

  Correction:
    type: object
    properties:
      changed:
        $ref: Strings
        description: The ids of the other items that were renamed, ended, erased or marked as replaced with it.
      left:
        $ref: Strings
        description: The ids of the items that may still say the old thing, and stay as they are.

  MemoryQuery:
    type: object
    properties:
      query: {type: string, minLength: 1, examples: [where do I work]}
      scope?:
        $ref: Scope
        description: This scope is searched as well as the unscoped items.
      limit?: {type: integer, minimum: 1, maximum: 100, default: 20}
      mode?: {type: string, enum: [hybrid, keyword, vector], default: hybrid}
      explain?: {type: boolean, default: false, description: Gives each hit its `signals`.}
      as_of?:
        $ref: GivenTime
        description: For knowledge, the time at which facts must hold.

  Hit:
    type: object
    properties:
      score: {type: number}
      signals?:
        type: object
        description: With `explain`, what the score and the relevance were made from.
        additionalProperties: {type: number}
      why:
        type: object
        properties:
          words: {$ref: Strings}
          coverage: {type: number}
          relevance: {type: number}
          similarity: {type: [number, "null"]}
          neighbour: {type: boolean}
          speaker: {type: boolean}
          date: {type: boolean}

  NewEpisode:
    type: object
    properties:
      content: {type: string, minLength: 1}
      occurred_at?: {$ref: GivenTime}
      task_id?: {type: [string, "null"], maxLength: 512}
      speaker?: {type: [string, "null"]}
      source?: {type: string}
      scope?:
        anyOf: [{$ref: Scope}, {type: "null"}]

  Episode:
    type: object
    properties:
      id: {type: string}
      content: {type: string}
      occurred_at: {$ref: Time}
      task_id: {type: [string, "null"]}
      speaker: {type: [string, "null"]}
      source: {type: string}
      is_summary: {type: boolean}
      replaced_at: {$ref: TimeOrNull}
      scope?: {type: [string, "null"]}

  FactType: {type: string, enum: [fact, rule, heuristic]}

  NewFact:
    type: object
    properties:
      subject: {type: string, minLength: 1}
      content: {type: string, minLength: 1}
      attribute?:
        type: [string, "null"]
        description: Something of which the subject has one at a time, such as `employer`.
      value?: {type: [string, "null"]}
      type?: {$ref: FactType}
      confidence?: {type: number, minimum: 0, maximum: 1}
      source?: {type: string}
      scope?:
        anyOf: [{$ref: Scope}, {type: "null"}]
      valid_from?: {$ref: GivenTime}
      valid_until?:
        anyOf: [{$ref: GivenTime}, {type: "null"}]

  Fact:
    type: object
    properties:
      id: {type: string}
      subject: {type: string}
      attribute: {type: [string, "null"]}
      value: {type: [string, "null"]}
      content: {type: string}
      type: {$ref: FactType}
      confidence: {type: number, minimum: 0, maximum: 1}
      source: {type: string}
      valid_from: {$ref: Time}
      valid_until: {$ref: TimeOrNull}
      replaced_by: {type: [string, "null"]}
      scope?: {type: [string, "null"]}

  Person:
    type: object
    properties:
      id: {type: string}
      name: {type: string}
      aliases: {$ref: Strings}
      relationships: {type: array, items: {$ref: Relationship}}
      scope?: {type: [string, "null"]}

  Relationship:
    type: object
    properties:
      id: {type: string}
      person: {type: string}
      relation: {type: string}
      other: {type: string}
      scope?: {type: [string, "null"]}

  Erasure:
    allOf: [{$ref: ErasureChanges}]
    properties:
      id: {type: string}

  ErasureChanges:
    allOf: [{$ref: BrainChanges}]
    properties:
      status: {type: string, enum: [deleted, would_delete]}
      dry_run: {type: boolean}
      left:
        type: array
        description: The user's messages that may still state it, because no record shows which sentence does.
        items:
          type: object
          properties:
            task_id: {type: string}
            message_id: {type: string}
            episode_id:
              type: [string, "null"]
              description: Deleting this episode erases the whole message.
      copies:
        type: array
        description: The Engine's own copies of the brain that hold any of it, or could not be reached.
        items:
          allOf: [{$ref: BrainChanges}]
          properties:
            file: {type: string}
            error:
              type: [string, "null"]
              description: Why the copy may still hold it.

  BrainChanges:
    type: object
    properties:
      erased:
        $ref: Strings
        description: The ids of the items that go.
      changed:
        $ref: Strings
        description: The ids of the items that stay, with less text or fewer links.
      passed:
        type: array
        description: The items that a fork takes over from a deleted task.
        items:
          type: object
          properties:
            id: {type: string}
            task_id: {$ref: TaskId}
      tasks:
        type: array
        items:
          type: object
          properties:
            task_id: {$ref: TaskId}
            messages_erased: {$ref: Strings}
            messages_changed: {$ref: Strings}
            recalled_copies:
              $ref: Strings
              description: The ids of the items whose copies in this task go or change.
            notes:
              $ref: Strings
              description: The keys of the working notes that go or change.
            title_changed: {type: boolean}
            events:
              $ref: Count
              description: How many stored events go or change.
            outputs_erased:
              $ref: Strings
              description: Saved outputs, by their names in the task's /tmp.
            outputs_changed: {$ref: Strings}
            errors:
              $ref: Strings
              description: The saved outputs that could not be reached, each with the cause.
      rules_revoked:
        $ref: Strings
        description: The ids of the `allow` rules that a remembered answer stored, and that go because they quote it.
      rules_left:
        $ref: Strings
        description: The ids of the other stored permission rules that quote it. They stay until you revoke them.

  Soul:
    type: object
    properties:
      identity: {type: string}
      values: {$ref: Strings}
      patterns: {$ref: Strings}
      profile?:
        type: array
        description: What a model is always shown about the user. It is left out while it is empty.
        items: {$ref: ProfileEntry}

  ProfileEntry:
    allOf: [{$ref: Provenance}]
    properties:
      id: {type: string}
      text: {type: string}
      source: {type: string}
      changed_at: {$ref: Time}
      scope?: {type: string}
      fact_ids:
        $ref: Strings
        description: The facts that it states. It ends and is forgotten with any of them.

  WantedProfileEntry:
    oneOf: [{type: string}, {$ref: RewordedProfileEntry}]

  RewordedProfileEntry:
    type: object
    additionalProperties: true
    properties:
      id?: {type: string, description: The entry that this is a new wording of.}
      text: {type: string}

  FullSoul:
    allOf: [{$ref: Soul}]
    properties:
      metadata:
        type: object
        properties:
          version: {$ref: Count}
          updated_at: {$ref: TimeOrNull}
      core: {$ref: Soul}
      history:
        type: array
        items:
          allOf: [{$ref: Provenance}]
          properties:
            id: {type: string}
            part: {type: string, enum: [identity, value, pattern, profile]}
            action: {type: string, enum: [added, removed]}
            text: {type: string}
            source: {type: string}
            changed_at: {$ref: Time}
            scope?: {type: [string, "null"]}

  Provenance:
    type: object
    properties:
      sources?:
        type: array
        items:
          type: object
          properties:
            task_id: {type: [string, "null"]}
            message_id: {type: string}
            quotation: {type: [string, "null"]}
      echoes?:
        $ref: Strings
        description: What else it was made from, such as the messages that a summary covers.
      corrected_at?: {$ref: TimeOrNull}

  Bundle:
    type: object
    description: Items also carry their ids and what else the Engine needs to restore them.
    properties:
      format: {const: engine-memory}
      version?: {type: number, minimum: 1, maximum: 1.1, description: "1, or 1.1 if any item has a scope."}
      exported_at?: {$ref: Time}
      soul?: {$ref: FullSoul}
      episodes?:
        type: array
        items: {allOf: [{$ref: NewEpisode}, {$ref: Provenance}], additionalProperties: true}
      knowledge?:
        type: array
        items: {allOf: [{$ref: NewFact}, {$ref: Provenance}], additionalProperties: true}
      people?:
        type: array
        items:
          allOf: [{$ref: BundledName}]
          properties:
            aliases?: {type: array, items: {$ref: BundledName}}
      relationships?:
        type: array
        items: {allOf: [{$ref: Relationship}, {$ref: Provenance}]}
      skills?: {type: array, items: {$ref: NewSkill}}

  BundledName:
    allOf: [{$ref: Provenance}]
    properties:
      id?: {type: string}
      name: {type: string}
      scope?: {type: [string, "null"]}
