operations:
  PUT /files:
    operationId: putFile
    summary: Store a file of up to 1 GiB, whole or not at all
    parameters:
      - &path
        name: path
        in: query
        required: true
        description: Within the allowed roots. A relative path starts at the first.
        schema: {type: string, minLength: 1, examples: [notes.txt]}
    requestBody:
      content:
        application/octet-stream:
          schema: {type: string, format: binary}
    returns:
      type: object
      properties:
        path: {type: string}
        size: {$ref: Count}
    errors:
      403: &refused The path leads out of the roots, or is one that the file tools would ask about.

  GET /files:
    operationId: getFile
    summary: Read a file
    description: It honours one range of bytes, and sends the whole file for any other `Range`.
    parameters:
      - *path
      - {name: Range, in: header, schema: {type: string, examples: [bytes=0-99]}}
      - name: If-Range
        in: header
        description: An earlier `ETag`. If the file has changed, all of it is sent.
        schema: {type: string}
    responses:
      200:
        description: Its bytes, not redacted, with a type that goes by its extension.
        content: &bytes
          application/octet-stream: &binary
            schema: {type: string, format: binary}
          "*/*": *binary
      206:
        description: The bytes that `Content-Range` names.
        content: *bytes
    errors:
      403: *refused
      404: There is no such file.
      416: The range lies outside the file.

  DELETE /files:
    operationId: deleteFile
    summary: Delete a file, a link or an empty folder
    parameters: [*path]
    returns:
      type: object
      properties:
        status: {const: deleted}
        path: {type: string}
    errors:
      403: &denied The path leads out of the roots, is restricted, or is named by a deny rule.
      404: There is no such file.
      409: The folder is not empty.

  GET /files/list:
    operationId: listFiles
    summary: List a folder, in the order of its names
    parameters:
      - name: path
        in: query
        description: Within the allowed roots. The default is the first root.
        schema: {type: string, examples: [.]}
      - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 1000}}
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        schema: {type: string, pattern: '^[0-9a-f]*$'}
    returns:
      type: object
      properties:
        entries:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              type: {type: string, enum: [file, directory, symlink, other]}
              size: {$ref: Count}
              modified_at: {type: string, format: date-time}
        next_cursor: {type: [string, "null"]}
    errors:
      403: *denied
      404: There is no such folder.
