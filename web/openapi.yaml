openapi: 3.1.0
info:
  title: Slipway
  version: v1
  description: |
    The native API of `slipway serve`. A later release adds routes and fields, and changes none.
    Each description ends with the least role that may call the route.
security:
  - token: []
paths:
  /healthz:
    get:
      operationId: health
      description: Whether the server can read its store and do its work. Anyone.
      security: []
      responses:
        "200": &health
          description: Its health.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
        "503": *health
  /metrics:
    get:
      operationId: metrics
      description: For Prometheus. A reader of the project operator.
      responses:
        "200": &text
          description: Text.
          content: {text/plain: {schema: {type: string}}}
        default: &error {$ref: "#/components/responses/Error"}
  /api/v1/openapi.json:
    get:
      operationId: describe
      description: This document. Anyone.
      security: []
      responses:
        "200":
          description: This document.
          content: {application/json: {schema: {type: object}}}
  /api/v1/whoami:
    get:
      operationId: whoami
      description: Whose the token is, and what a new cluster would get. Reader.
      responses:
        "200":
          description: The caller.
          content: {application/json: {schema: {$ref: "#/components/schemas/Caller"}}}
        default: *error
  /api/v1/clusters:
    get:
      operationId: listClusters
      description: A page of the clusters that the caller sees, by name. Reader.
      parameters:
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
        - {name: after, in: query, description: The last page's next., schema: {type: string}}
        - &project {$ref: "#/components/parameters/project"}
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                type: object
                required: [clusters, total, next]
                properties:
                  clusters: {type: array, items: {$ref: "#/components/schemas/Summary"}}
                  total: {type: integer}
                  next: &optional {type: [string, "null"]}
        default: *error
    post:
      operationId: createCluster
      description: Makes a cluster in the caller's project. Member.
      requestBody: &file
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [spec]
              properties:
                spec: &spec {type: [string, object], description: "A cluster file's text, or the same as JSON."}
      responses: &accepted
        "202": &operation
          description: An operation.
          content: {application/json: {schema: {$ref: "#/components/schemas/Operation"}}}
        default: *error
  /api/v1/plans:
    post:
      operationId: planCluster
      description: What making a cluster would do. Member.
      requestBody: *file
      responses: &planned
        "200":
          description: The plan.
          content: {application/json: {schema: {$ref: "#/components/schemas/Plan"}}}
        default: *error
  /api/v1/clusters/{cluster}:
    parameters: &ofCluster [&cluster {$ref: "#/components/parameters/cluster"}, *project]
    get:
      operationId: showCluster
      description: What the store says of it, and how it was when last seen. Reader.
      responses:
        "200":
          description: The cluster.
          content: {application/json: {schema: {$ref: "#/components/schemas/Cluster"}}}
        default: *error
    delete:
      operationId: deleteCluster
      description: Destroys it, and cancels any other operation. Member.
      parameters:
        - name: volumes
          in: query
          description: On a cloud, what becomes of the volumes that Kubernetes made.
          schema: {enum: [keep, delete], default: keep}
        - name: force
          in: query
          description: On a cloud, go on though the cluster cannot clean up.
          schema: {type: boolean, default: false}
      responses: *accepted
  /api/v1/clusters/{cluster}/spec:
    parameters: *ofCluster
    get:
      operationId: readSpec
      description: Its latest spec, less the operator's fields. Member.
      responses:
        "200":
          description: The spec, as YAML.
          content:
            application/json:
              schema:
                type: object
                required: [spec, revision]
                properties: {spec: {type: string}, revision: {type: integer}}
        default: *error
    put:
      operationId: applySpec
      description: Changes the cluster to match a spec. Member.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [spec]
              properties:
                spec: *spec
                revision: {type: integer, description: Refuse unless this is still the cluster's.}
                allowDelete:
                  description: >-
                    What it may delete, by the names in the plan's `deletions`. If its plan then deletes anything else, it
                    is refused. `true` stands for any node and any add-on, and for no volume.
                  oneOf: [{type: array, items: {type: string}}, {type: boolean}]
                message: {type: string, description: "Why, for the history."}
      responses: *accepted
  /api/v1/clusters/{cluster}/plans:
    parameters: *ofCluster
    post:
      operationId: planChange
      description: What applying a spec would do. Member.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [spec]
              properties:
                spec: *spec
                allowDelete: &volumes
                  type: array
                  items: {type: string}
                  description: As volume/NAME, the PersistentVolumes whose nodes may be deleted.
      responses: *planned
  /api/v1/clusters/{cluster}/groups/{group}/resize:
    parameters: [*cluster, *project, {name: group, in: path, required: true, schema: {type: string}}]
    post:
      operationId: resizeGroup
      description: Adds or removes nodes of one group, and touches no other. Member.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [count]
              properties:
                count: {type: integer, minimum: 0}
                remove: {type: array, items: {type: string}, description: "Nodes that must go, by name, address or machine id."}
                allowDelete: *volumes
      responses: *accepted
  /api/v1/clusters/{cluster}/status:
    parameters: *ofCluster
    get:
      operationId: status
      description: Asks every node, as `slipway status` does. Reader.
      responses:
        "200":
          description: The status.
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        default: *error
  /api/v1/clusters/{cluster}/nodes:
    parameters: *ofCluster
    get:
      operationId: listNodes
      description: Its nodes, with their labels. Reader.
      responses:
        "200":
          description: The nodes.
          content:
            application/json:
              schema:
                type: object
                required: [nodes]
                properties: {nodes: {type: array, items: {$ref: "#/components/schemas/Node"}}}
        default: *error
  /api/v1/clusters/{cluster}/nodes/{node}:
    parameters: [*cluster, *project, &node {name: node, in: path, required: true, schema: {type: string}}]
    patch:
      operationId: labelNode
      description: Sets labels that are not its group's, or with null removes them. They end with the node. Member.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [labels]
              properties: {labels: {type: object, additionalProperties: *optional}}
      responses:
        "200":
          description: The node.
          content: {application/json: {schema: {$ref: "#/components/schemas/Node"}}}
        default: *error
  /api/v1/clusters/{cluster}/nodes/{node}/logs/{component}:
    parameters: [*cluster, *project, *node, {name: component, in: path, required: true, schema: {type: string}}]
    get:
      operationId: readLog
      description: The end of a component's log. Member.
      parameters:
        - {name: lines, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 200}}
      responses: {"200": *text, default: *error}
  /api/v1/clusters/{cluster}/certificates:
    parameters: *ofCluster
    get:
      operationId: listCertificates
      description: When each certificate expires, soonest first. An authority has no node. Reader.
      responses:
        "200":
          description: The certificates, and the nodes that did not answer.
          content:
            application/json:
              schema:
                type: object
                required: [certificates, silent]
                properties:
                  certificates:
                    type: array
                    items:
                      type: object
                      required: [name, node, expires]
                      properties: {name: {type: string}, node: *optional, expires: &time {type: string, format: date-time}}
                  silent: &texts {type: array, items: {type: string}}
        default: *error
  /api/v1/clusters/{cluster}/kubeconfigs:
    parameters: *ofCluster
    post:
      operationId: issueKubeconfig
      description: An administrator's credentials in the caller's name. They end when the caller's token is revoked or expires, and after 8 hours for Keystone's. Member.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                ttl: {type: string, default: 30d, description: At most 365d.}
      responses:
        "201":
          description: The file's text.
          content:
            application/json:
              schema: {type: object, required: [kubeconfig], properties: {kubeconfig: {type: string}}}
        default: *error
  /api/v1/clusters/{cluster}/join-scripts:
    parameters: *ofCluster
    post:
      operationId: createJoinScript
      description: Lets one host join a cluster that runs on hosts. Admin.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string, description: The node's.}
                group: {type: string, description: The only group of workers when absent.}
                ttl: {type: string, default: 1h}
                format: {enum: [script, cloud-init, ignition], default: script}
      responses:
        "201":
          description: What to run on the host.
          content:
            application/json:
              schema:
                type: object
                required: [name, role, expires, content]
                properties: {name: {type: string}, role: &role {enum: [controller, worker]}, expires: *time, content: {type: string}}
        default: *error
  /api/v1/clusters/{cluster}/backups:
    parameters: *ofCluster
    get:
      operationId: listBackups
      description: Its backups, oldest first. Reader.
      responses:
        "200":
          description: The backups.
          content:
            application/json:
              schema:
                type: object
                required: [backups]
                properties: {backups: {type: array, items: {$ref: "#/components/schemas/Backup"}}}
        default: *error
    post:
      operationId: createBackup
      description: Makes one, where the spec says. Member.
      responses: *accepted
  /api/v1/clusters/{cluster}/operations:
    parameters: *ofCluster
    get:
      operationId: listOperations
      description: Its last 50, newest first, with repairs and scaling among them. Reader.
      responses:
        "200":
          description: The operations.
          content:
            application/json:
              schema:
                type: object
                required: [operations]
                properties: {operations: {type: array, items: {$ref: "#/components/schemas/Operation"}}}
        default: *error
  /api/v1/operations/{operation}:
    parameters: &ofOperation [{name: operation, in: path, required: true, schema: {type: string}}]
    get:
      operationId: showOperation
      description: One of the last 30 days, also of a cluster that is gone. Reader.
      responses: {"200": *operation, default: *error}
  /api/v1/operations/{operation}/events:
    parameters: *ofOperation
    get:
      operationId: followOperation
      description: |
        Its events so far and as they come, one a line, and last the operation as it ended. Empty lines mean nothing. A stream
        that ends sooner is taken up again with `after`. Reader.
      parameters:
        - {name: after, in: query, description: The number of the last event that was seen., schema: {type: integer}}
      responses:
        "200":
          description: The schema is that of each line.
          content:
            application/x-ndjson:
              schema:
                oneOf:
                  - {$ref: "#/components/schemas/Event"}
                  - {type: object, required: [operation], properties: {operation: {$ref: "#/components/schemas/Operation"}}}
        default: *error
  /api/v1/tokens:
    get:
      operationId: listTokens
      description: The project's static tokens. Admin.
      responses:
        "200":
          description: The tokens, without their text.
          content:
            application/json:
              schema:
                type: object
                required: [tokens]
                properties: {tokens: {type: array, items: {$ref: "#/components/schemas/Token"}}}
        default: *error
    post:
      operationId: createToken
      description: Makes a static token. Admin.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                name: {type: string}
                role: {enum: &ranks [reader, member, admin], default: member}
                project: {type: string, description: Only the operator may name another.}
                ttl: {type: string, default: 90d, description: At most 3650d.}
      responses:
        "201":
          description: The token, with its text, which is never shown again.
          content: {application/json: {schema: {$ref: "#/components/schemas/Token"}}}
        default: *error
  /api/v1/tokens/{token}:
    parameters: [{name: token, in: path, required: true, description: Its id., schema: {type: string}}]
    delete:
      operationId: revokeToken
      description: Revokes a static token. Admin.
      responses:
        "204": {description: It is revoked.}
        default: *error
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    cluster: {name: cluster, in: path, required: true, description: "Its id, or its name.", schema: {type: string}}
    project: {name: project, in: query, description: For the operator; whose clusters are meant., schema: {type: string}}
  responses:
    Error:
      description: |
        400 bad input; 401 no good token; 403 not allowed; 404 not found, or another project's; 408, 413 and 431 a request that
        is too slow or too large; 409 busy, or changed meanwhile; 503 something does not answer.
      content:
        application/json:
          schema:
            type: object
            required: [error, next]
            properties: {error: {type: string}, next: {type: string, description: "What to do, or empty."}}
  schemas:
    Health:
      type: object
      required: [healthy, failing]
      properties: {healthy: {type: boolean}, failing: *texts}
    Caller:
      type: object
      required: [user, project, role, version, provider, kubernetes, pools]
      properties:
        user: {type: string}
        project: {type: string}
        role: {enum: *ranks}
        version: {type: string, description: Slipway's.}
        provider: {type: string}
        kubernetes: {type: string}
        pools: *texts
    Summary:
      type: object
      required: [id, name, project, state, health, healthChecked, fault, kubernetes, provider, nodes, ready, revision, created, operation]
      properties:
        id: {type: string, format: uuid}
        name: {type: string}
        project: {type: string}
        state: {enum: [creating, updating, deleting, ready, failed]}
        health: {enum: [healthy, unhealthy, unknown], description: The verdict of `slipway status`. Unknown if there is no recent one.}
        healthChecked: {type: [string, "null"], description: When the observations behind that verdict began.}
        fault: {type: [string, "null"], description: The cause of its first fault.}
        kubernetes: {type: string}
        provider: {type: string}
        nodes: {type: integer, description: How many it is to have.}
        ready: {type: integer}
        revision: {type: integer}
        created: {type: string}
        operation: {type: [string, "null"], description: The id of the one that is under way.}
    Cluster:
      allOf: [{$ref: "#/components/schemas/Summary"}]
      type: object
      required: [storeName, api, reason, groups, findings, holds, checked]
      properties:
        storeName: {type: string, description: What the CLI calls it.}
        api: *optional
        reason: {type: string, description: For its state.}
        groups:
          type: array
          items:
            type: object
            required: [name, role, nodes, autoscale, autoHeal]
            properties:
              name: {type: string}
              role: *role
              nodes: {type: integer}
              autoscale: {type: [object, "null"], required: [min, max], properties: {min: {type: integer}, max: {type: integer}}}
              autoHeal: {type: boolean}
        findings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
        holds: {type: array, items: {type: string}, description: Why some healing or scaling that is due is not being done.}
        checked: *optional
    Plan:
      type: object
      required: [summary, steps, warnings, blockers, revision]
      properties:
        summary: {type: string, description: What it does in one line.}
        edits: {type: array, items: {type: string}, description: "Each field of the spec that changes, with its old and new value."}
        steps:
          type: array
          items:
            type: object
            required: [action, target, reason, disruptive, deletes, deletions]
            properties:
              action: {type: string}
              target: {type: string}
              reason: {type: string}
              disruptive: {type: boolean}
              deletes: {type: boolean, description: It needs allowDelete.}
              deletions:
                type: array
                items: {type: string}
                description: What it destroys, as node/NAME, addon/NAME, volume/NAME or, for an add-on's own, object/NAME.
              changes: *texts
        warnings: *texts
        blockers: {type: array, items: {type: string}, description: "While there is one, it cannot be applied."}
        revision: {type: integer, description: That it was made against.}
    Operation:
      type: object
      required: [id, kind, state, cluster, who, reason, created, ended, error, next]
      properties:
        id: {type: string}
        kind: {enum: [create, apply, resize, delete, rotate, backup, restart, reboot, replace, grow, shrink]}
        state: {enum: [queued, running, succeeded, failed, refused, cancelled]}
        cluster: {type: object, required: [id, name], properties: {id: {type: string}, name: {type: string}}}
        who: {type: string}
        reason: {type: string}
        created: *time
        ended: *optional
        error: *optional
        next: *optional
        result: {$ref: "#/components/schemas/Backup"}
    Event:
      type: object
      required: [number, time, level, subject, text]
      properties:
        number: {type: integer}
        time: *time
        level: {enum: [progress, note, warning, error]}
        subject: {type: string, description: "A node, an add-on or the cluster; or empty."}
        text: {type: string}
    Node:
      type: object
      required: [name, group, role, addresses, zone, ready, labels]
      properties:
        name: {type: string}
        group: {type: string}
        role: *role
        addresses: *texts
        zone: *optional
        ready: {type: boolean}
        labels: {type: object, additionalProperties: {type: string}}
    Finding:
      type: object
      required: [severity, subject, node, cause, command, message]
      properties:
        severity: {enum: [fault, notice], description: Any fault makes the cluster unhealthy.}
        subject: {enum: [cluster, restore, revision, lock, api, etcd, node, agent, component, services, dns, addon, backup, keys]}
        node: *optional
        cause: {type: string}
        command: {type: [string, "null"], description: It mends the cause or shows what must be mended.}
        message: {type: string, description: The cause and the advice as one text.}
    Status:
      type: object
      required: [name, revision, api, healthy, warnings, findings, lockHolder, nodes, etcd, paused]
      properties:
        name: {type: string}
        revision: {type: integer}
        api: {type: string}
        healthy: {type: boolean}
        warnings: *texts
        findings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
        lockHolder: *optional
        lastBackup: *optional
        paused: {type: boolean}
        nodes:
          type: array
          items:
            type: object
            required: [name, group, role, address, running, ready, cordoned, taints, components]
            properties:
              name: {type: string}
              group: {type: string}
              role: *role
              address: {type: string}
              running: {type: boolean}
              ready: {type: boolean}
              cordoned: {type: boolean}
              taints: *texts
              components:
                type: array
                items:
                  type: object
                  required: [name, version, state, restarts, pid, detail]
                  properties:
                    name: {type: string}
                    version: {type: string}
                    state: {enum: [running, waiting, crashing, stopping]}
                    restarts: {type: integer}
                    pid: {type: integer}
                    detail: {type: string}
        etcd:
          type: object
          required: [members]
          properties:
            members:
              type: array
              items:
                type: object
                required: [name, id, learner, leader, healthy]
                properties:
                  name: {type: string}
                  id: {type: string}
                  learner: {type: boolean}
                  leader: {type: boolean}
                  healthy: {type: boolean}
    Backup:
      type: object
      required: [id, time, kind, node, size, location]
      properties:
        id: {type: string}
        time: *time
        kind: {enum: [manual, scheduled, before-upgrade]}
        node: {type: string}
        size: {type: integer}
        location: {type: string}
    Token:
      type: object
      required: [id, name, project, role, created, expires]
      properties:
        id: {type: string}
        name: {type: string}
        project: {type: string}
        role: {enum: *ranks}
        created: *time
        expires: *optional
        token: {type: string}
