openapi: 3.0.3
info:
  title: Berth
  version: "1"
  description: A placement advisor. Bodies are read as JSON whatever their Content-Type, and a null counts as left out.
  license: {name: Apache-2.0}
security: [{}, {token: []}]
paths:
  /v1/placements:
    post:
      summary: Place one task or a batch
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/PlacementRequest"}}}}
      responses:
        "200": {description: One placement a task, content: {application/json: {schema: {$ref: "#/components/schemas/PlacementReply"}}}}
        default: &problem {$ref: "#/components/responses/Problem"}
  /v1/plans:
    post:
      summary: Plan migrations that free hosts and relieve overloaded ones
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/PlanRequest"}}}}
      responses:
        "200": {description: Ordered moves, content: {application/json: {schema: {$ref: "#/components/schemas/PlanReply"}}}}
        default: *problem
  /v1/capacity:
    post:
      summary: Figures of an M/M/S queue, or the fewest servers that meet a mean wait
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/CapacityRequest"}}}}
      responses:
        "200": {description: The steady state, content: {application/json: {schema: {$ref: "#/components/schemas/CapacityReply"}}}}
        default: *problem
  /v1/models:
    get:
      summary: List models and baselines
      responses:
        "200": {description: Every policy, content: {application/json: {schema: {$ref: "#/components/schemas/Models"}}}}
        default: *problem
  /v1/clusters:
    get:
      summary: List the clusters
      responses:
        "200": {description: A summary of each, content: {application/json: {schema: {$ref: "#/components/schemas/Clusters"}}}}
        default: *problem
  /v1/clusters/{name}:
    parameters: &named [{name: name, in: path, required: true, schema: {type: string}}]
    get:
      summary: A cluster's hosts and held advice
      parameters: [{name: tasks, in: query, description: false leaves out the hosts' tasks., schema: {type: boolean, default: true}}]
      responses:
        "200": {description: The cluster, content: {application/json: {schema: {$ref: "#/components/schemas/Cluster"}}}}
        default: *problem
    put:
      summary: Register a cluster, or replace its hosts
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/ClusterHosts"}}}}
      responses:
        "200": {description: Its summary, content: {application/json: {schema: {$ref: "#/components/schemas/Cluster"}}}}
        default: *problem
    patch:
      summary: Change a cluster, wholly or not at all
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/ClusterChange"}}}}
      responses:
        "200": {description: Its summary, content: {application/json: {schema: {$ref: "#/components/schemas/Cluster"}}}}
        default: *problem
    delete:
      summary: Forget a cluster
      responses:
        "204": {description: It is forgotten}
        default: *problem
  /v1/clusters/{name}/overview:
    parameters: *named
    get:
      summary: What a cluster costs and how full it is, with a few of its hosts
      parameters:
        - {name: search, in: query, description: A part of the id of a host or of a task on it, schema: {type: string}}
        - {name: order, in: query, schema: {type: string, enum: [emptiest, fullest, id], default: emptiest}}
        - {name: limit, in: query, schema: {type: integer, minimum: 0, maximum: 1000, default: 20}}
      responses:
        "200": {description: The overview, content: {application/json: {schema: {$ref: "#/components/schemas/Overview"}}}}
        default: *problem
  /v1/clusters/{name}/host:
    parameters: *named
    get:
      summary: One host and what runs on it
      parameters: [{name: id, in: query, required: true, schema: {type: string}}]
      responses:
        "200": {description: The host, content: {application/json: {schema: {$ref: "#/components/schemas/HostDetail"}}}}
        default: *problem
  /v1/clusters/{name}/prospect:
    parameters: *named
    get:
      summary: What the plan of lowest cost would save, and what keeps the other hosts on
      responses:
        "200": {description: The plan in brief, content: {application/json: {schema: {$ref: "#/components/schemas/Prospect"}}}}
        default: *problem
  /v1/kubernetes/prioritize:
    post:
      summary: kube-scheduler's extender call
      requestBody: &extenderArgs {required: true, content: {application/json: {schema: {type: object, description: ExtenderArgs}}}}
      responses:
        "200": {description: A score for each node. The best has 10 and one that does not fit has 0; all have 0 if Berth abstains, content: &nodeScores {application/json: {schema: {type: array, items: {type: object, additionalProperties: false, required: [Host, Score], properties: {Host: {type: string}, Score: {type: integer, minimum: 0, maximum: 10}}}}}}}
        default: *problem
  /v1/kubernetes/best:
    post:
      summary: kube-scheduler's extender call, with a short reply
      requestBody: *extenderArgs
      responses:
        "200": {description: The scores of the best six nodes at most; none if Berth abstains, content: *nodeScores}
        default: *problem
  /v1/volcano/prioritize:
    post:
      summary: Volcano's extender call
      requestBody: {required: true, content: {application/json: {schema: {type: object, description: Its task and nodes}}}}
      responses:
        "200": {description: A score for the best node or for none, content: {application/json: {schema: {type: object, additionalProperties: false, required: [nodeScore], properties: {nodeScore: {type: object, additionalProperties: {type: number}}, errorMessage: {type: string, maxLength: 0}}}}}}
        default: *problem
  /v1/nova/hosts:
    post:
      summary: The external scheduler call of SAP's Nova
      requestBody: {required: true, content: {application/json: {schema: {type: object, description: Its spec and hosts}}}}
      responses:
        "200": {description: The hosts offered with the best first, content: {application/json: {schema: {type: object, additionalProperties: false, required: [hosts], properties: {hosts: {type: array, minItems: 1, items: {type: string}}}}}}}
        default: *problem
  /v1/kubernetes/admit:
    post:
      summary: A mutating admission webhook that sends new pods to Berth's scheduler while that is alive
      security: []
      requestBody: {required: true, content: {application/json: {schema: {type: object, description: An AdmissionReview of admission.k8s.io/v1}}}}
      responses:
        "200": {description: An AdmissionReview that always allows the pod, content: {application/json: {schema: {type: object}}}}
        default: *problem
  /v1/savings:
    get:
      summary: What repacking has done to the watched cluster or, in shadow mode, what advice and repacking would have saved
      responses:
        "200": {description: The figures of this process, content: {application/json: {schema: {$ref: "#/components/schemas/Savings"}}}}
        default: *problem
  /v1/decisions:
    get:
      summary: Search the recent decisions
      parameters:
        - {name: task, in: query, description: A part of a task's id, schema: {type: string}}
        - {name: host, in: query, description: A part of a host's id, schema: {type: string}}
        - {name: cluster, in: query, schema: {type: string}}
        - {name: trouble, in: query, description: Only fallbacks and tasks that got no host, schema: {type: boolean}}
        - {name: limit, in: query, schema: {type: integer, minimum: 0, maximum: 1000, default: 100}}
      responses:
        "200": {description: The latest first, content: {application/json: {schema: {$ref: "#/components/schemas/Decisions"}}}}
        default: *problem
  /v1/decisions/{id}:
    get:
      summary: Explain a recent decision, by the id in its reply's header Berth-Decision-Id
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses:
        "200": {description: The decision, content: {application/json: {schema: {$ref: "#/components/schemas/Decision"}}}}
        default: *problem
  /v1/models/{name}/versions:
    parameters: *named
    post:
      summary: Check a model and store it
      security: [{admin: []}]
      requestBody: {required: true, content: {application/octet-stream: {schema: {type: string, format: binary}}}}
      responses:
        "200": {description: Its version, content: {application/json: {schema: {$ref: "#/components/schemas/ModelChange"}}}}
        default: *problem
  /v1/models/{name}/activate:
    parameters: *named
    post:
      summary: Give the name's traffic to a stored version
      security: [{admin: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/ModelChange"}}}}
      responses:
        "200": {description: Every policy, content: {application/json: {schema: {$ref: "#/components/schemas/Models"}}}}
        default: *problem
  /v1/models/{name}/shadow:
    parameters: *named
    post:
      summary: Run a stored version beside the active one. An empty version stops that
      security: [{admin: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/ModelChange"}}}}
      responses:
        "200": {description: Every policy, content: {application/json: {schema: {$ref: "#/components/schemas/Models"}}}}
        default: *problem
  /v1/models/{name}/rollback:
    parameters: *named
    post:
      summary: Return to the version that was active before
      security: [{admin: []}]
      responses:
        "200": {description: Every policy, content: {application/json: {schema: {$ref: "#/components/schemas/Models"}}}}
        default: *problem
  /metrics:
    get:
      summary: Prometheus metrics
      responses:
        "200": {description: The text format, content: {text/plain: {}}}
        default: *problem
  /:
    get:
      summary: The status page
      security: []
      responses:
        "200": {description: A page that holds no data, content: {text/html: {}}}
        default: *problem
  /status/{file}:
    get:
      summary: A script or the style sheet of the status page
      security: []
      parameters: [{name: file, in: path, required: true, schema: {type: string}}]
      responses:
        "200": {description: The file, content: {text/javascript: {}, text/css: {}}}
        "404": {description: The page has no such file}
  /healthz:
    get:
      summary: Liveness
      security: []
      responses:
        "200": &health {description: The server answers, content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}}
        default: *problem
  /readyz:
    get:
      summary: Readiness
      security: []
      responses:
        "200": *health
        default: *problem
  /openapi.json:
    get:
      summary: This document
      security: []
      responses:
        "200": {description: OpenAPI 3, content: {application/json: {schema: {type: object}}}}
        default: *problem
components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: "Needed if the server has one, unless a client certificate is sent."}
    admin: {type: http, scheme: bearer, description: The admin token.}
  responses:
    Problem:
      description: The cause, with the field and its value
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
  schemas:
    Savings:
      type: object
      required: [since, cost_basis, nodes_in_use, cost_per_hour, blocked_nodes]
      properties:
        since: {type: string, format: date-time}
        measured: {type: string, format: date-time, description: When the cluster's cost was last measured}
        cost_basis: {type: string, description: "price or estimate; empty until the first measurement"}
        nodes_in_use: {type: integer}
        cost_per_hour: {type: number}
        blocked_nodes: {type: integer, description: Nodes kept on by a pod that may not move}
        repacking: {$ref: "#/components/schemas/Repacking"}
        with_advice: {$ref: "#/components/schemas/Counterfactual"}
        with_repacking: {$ref: "#/components/schemas/Counterfactual"}
    Repacking:
      type: object
      required: [state, rounds, failed_rounds, moves, freed_nodes, freed_cost_per_hour, reopened_nodes, cordoned_nodes]
      properties:
        state: {type: string, enum: [starting, standby, paused, closed, blind, pending, failed, waiting, working]}
        reason: {type: string}
        rounds: {type: integer}
        failed_rounds: {type: integer}
        last_success: {type: string, format: date-time}
        moves: {type: integer}
        freed_nodes: {type: integer}
        freed_cost_per_hour: {type: number}
        reopened_nodes: {type: integer}
        cordoned_nodes: {type: integer}
    Counterfactual:
      type: object
      required: [nodes_in_use, cost_per_hour, saved, moves]
      properties:
        nodes_in_use: {type: integer}
        cost_per_hour: {type: number}
        saved: {type: number}
        moves: {type: integer}
    Resources:
      type: object
      description: Amounts by resource name, each a number or a Kubernetes quantity of at most 4Pi.
      additionalProperties: {$ref: "#/components/schemas/Quantity"}
    Quantity: {oneOf: [{type: number, minimum: 0}, {type: string}]}
    Labels: {type: object, additionalProperties: {type: string}}
    Task:
      type: object
      additionalProperties: false
      required: [id, request]
      properties:
        id: &name {type: string, minLength: 1, maxLength: 1024}
        request: &resources {$ref: "#/components/schemas/Resources"}
        usage: *resources
        usage_history: {type: array, maxItems: 4096, items: {$ref: "#/components/schemas/Quantity"}, description: "CPU use at even intervals, oldest first. The last 30 count."}
        duration_seconds: {type: number, minimum: 0, description: Expected run time from now.}
        age_seconds: &amount {type: number, minimum: 0}
        deadline_seconds: {type: number, description: Time from now by which it must end. Negative if that has passed.}
        workload: {type: string, description: The application that it belongs to.}
        max_per_host: {type: integer, minimum: 1, description: Most tasks of its workload on one host.}
        host_selector: {$ref: "#/components/schemas/Labels"}
        pinned: {type: boolean, description: It is never moved.}
        cards: &cards {type: array, items: {type: integer}, description: Indexes into the host's cards.}
        length: {type: number, description: Its work in the units of a host's speed times seconds.}
        type: {type: string, description: It runs at half speed on a host of another type.}
        assumed: *resources
        constraints: {$ref: "#/components/schemas/Constraints"}
        pin_reason: {type: string, minLength: 1, description: Pins it and says why. It continues the words "the task".}
    Constraints:
      type: object
      additionalProperties: false
      description: Where a task may run, and how other tasks' rules see it. The rules mean what they do in Kubernetes.
      properties:
        namespace: &text {type: string}
        labels: {$ref: "#/components/schemas/Labels"}
        terminating: {type: boolean, description: Spread and the floor do not count it.}
        host_affinity:
          type: object
          additionalProperties: false
          properties:
            required: &hostChoice
              type: array
              description: A host must match one of these if there are any.
              items: &selector {$ref: "#/components/schemas/Selector"}
            preferred:
              type: array
              items:
                type: object
                additionalProperties: false
                required: [weight, preference]
                properties: {weight: &weight {type: integer, minimum: 1, maximum: 100}, preference: *selector}
        tolerations: {type: array, items: {$ref: "#/components/schemas/Toleration"}}
        task_affinity: {$ref: "#/components/schemas/TaskAffinity"}
        task_anti_affinity: {$ref: "#/components/schemas/TaskAffinity"}
        topology_spread: {type: array, items: {$ref: "#/components/schemas/Spread"}}
        service: {type: string, description: Names the replicas of one namespace that stand in for each other.}
        spread_floor: {type: string, enum: [zones, hosts, "off"], default: zones}
        host_ports: {type: array, items: {$ref: "#/components/schemas/Port"}}
        volumes: {type: array, items: {$ref: "#/components/schemas/Volume"}}
        device_hosts: *hostChoice
        unmet: {type: string, description: Something that it needs and no host has.}
    Selector:
      type: object
      additionalProperties: false
      description: Matches what meets all of its parts. An empty one matches everything.
      properties:
        match_labels: {$ref: "#/components/schemas/Labels"}
        match_expressions: {type: array, items: &requirement {$ref: "#/components/schemas/Requirement"}}
        match_fields: {type: array, items: *requirement, description: For hosts. The key is id and the operator In or NotIn.}
        match_nothing: {type: boolean}
    Requirement:
      type: object
      additionalProperties: false
      required: [key, operator]
      properties:
        key: *name
        operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist, Gt, Lt]}
        values: &values {type: array, maxItems: 4096, items: *text}
    TaskAffinity:
      type: object
      additionalProperties: false
      properties:
        required: &terms {type: array, items: {$ref: "#/components/schemas/Term"}}
        preferred: *terms
    Term:
      type: object
      additionalProperties: false
      required: [label_selector, topology_key]
      description: A preferred term has a weight, and a required one has none. It looks in the task's own namespace by default.
      properties:
        label_selector: *selector
        topology_key: *name
        namespaces: *values
        any_namespace: {type: boolean}
        weight: *weight
    Spread:
      type: object
      additionalProperties: false
      required: [label_selector, topology_key, max_skew]
      properties:
        label_selector: *selector
        topology_key: *name
        max_skew: {type: integer, minimum: 1}
        when_unsatisfiable: {type: string, enum: [DoNotSchedule, ScheduleAnyway], default: DoNotSchedule}
        min_domains: {type: integer, minimum: 1}
        host_affinity_policy: {type: string, enum: [Honor, Ignore], default: Honor}
        host_taints_policy: {type: string, enum: [Honor, Ignore], default: Ignore}
    Taint:
      type: object
      additionalProperties: false
      required: [key, effect]
      properties:
        key: *name
        value: *text
        effect: &effect {type: string, enum: [NoSchedule, NoExecute, PreferNoSchedule]}
    Toleration:
      type: object
      additionalProperties: false
      description: With no effect it tolerates any. With no key, which needs the operator Exists, it tolerates any key.
      properties:
        key: *text
        operator: {type: string, enum: [Equal, Exists], default: Equal}
        value: *text
        effect: *effect
    Port:
      type: object
      additionalProperties: false
      required: [port]
      properties:
        port: {type: integer, minimum: 1, maximum: 65535}
        protocol: {type: string, enum: [TCP, UDP, SCTP], default: TCP}
        host_ip: {type: string, description: Left out it is all of the host's addresses.}
    Volume:
      type: object
      additionalProperties: false
      required: [id]
      properties:
        id: *name
        driver: {type: string, description: Whose attach limit it counts against.}
        hosts: *hostChoice
        exclusive: {type: boolean, description: Only one task may use it.}
    Power:
      type: object
      additionalProperties: false
      description: Either idle_watts and max_watts, or watts at evenly spaced loads from idle to full.
      properties:
        idle_watts: *amount
        max_watts: *amount
        watts: {type: array, minItems: 2, maxItems: 101, items: *amount}
    Host:
      type: object
      additionalProperties: false
      required: [id, capacity]
      properties:
        id: *name
        capacity: *resources
        used: *resources
        usage: *resources
        tasks: &tasks {type: array, items: {$ref: "#/components/schemas/Task"}}
        labels: {$ref: "#/components/schemas/Labels"}
        unschedulable: {type: boolean}
        power: {$ref: "#/components/schemas/Power"}
        cards: {type: array, maxItems: 64, items: {$ref: "#/components/schemas/Quantity"}, description: The share in use of each GPU card.}
        speed: {type: number, description: Length done a second.}
        type: {type: string}
        backlog_seconds: {type: number, minimum: 0, description: Time until it has finished what it has been given.}
        utilisation: {type: number, minimum: 0, maximum: 1, description: Share of time that it has been busy.}
        price_per_hour: {type: number, minimum: 0, description: In any one currency.}
        taints: {type: array, maxItems: 256, items: {$ref: "#/components/schemas/Taint"}}
        daemons:
          type: array
          maxItems: 256
          items: {$ref: "#/components/schemas/Constraints"}
          description: What runs for the host's own sake. It neither moves nor keeps the host in use.
        attach_limits:
          type: object
          additionalProperties: {type: integer, minimum: 0}
          description: The most volumes of each driver.
        held: *resources
        held_cards:
          type: array
          maxItems: 64
          items: {$ref: "#/components/schemas/Quantity"}
          description: With held, the room of a cluster's advice. A change to a cluster ignores both.
        online_forecast:
          type: object
          additionalProperties: false
          required: [step_seconds, use]
          description: What online services use in equal steps of time, the first starting now. The last holds on.
          properties:
            step_seconds: *amount
            use: {type: array, minItems: 1, maxItems: 4096, items: *resources}
    PlacementRequest:
      type: object
      additionalProperties: false
      required: [tasks]
      properties:
        policy: {type: string, default: pack}
        hosts: &hosts {type: array, items: {$ref: "#/components/schemas/Host"}}
        tasks: *tasks
        cluster: &cluster {type: string, description: A registered or watched cluster to use instead of hosts.}
        now_seconds: &now {type: number, minimum: 0, maximum: 1.0e+11, description: "The time, for a cluster on the caller's clock and for no other. It never goes back."}
        runs_full: {type: boolean, description: "Demand is expected to reach the fleet's capacity, so refusing nothing matters more than using few hosts. Left out it is the server's setting."}
        dry_run: {type: boolean, description: Hold no room in the cluster.}
        explain: {type: boolean}
        scenario: {type: string, description: Settles which baseline is meant where several share a name.}
        backlog_cpu_seconds: {type: number, minimum: 0, description: Work that waits behind these tasks.}
    Policy:
      type: object
      additionalProperties: false
      required: [name, kind]
      properties:
        name: *text
        kind: {type: string, enum: [onnx, heuristic]}
        version: *text
        fallback: {type: string, description: Why this is not the policy that was asked for.}
    PlacementReply:
      type: object
      additionalProperties: false
      required: [policy, placements]
      properties:
        policy: &policy {$ref: "#/components/schemas/Policy"}
        placements: &placements {type: array, items: {$ref: "#/components/schemas/Placement"}}
        order: {type: array, items: *text, description: The placed tasks in the order in which they should start. Left out for pack.}
    Placement:
      type: object
      additionalProperties: false
      required: [task, host]
      properties:
        task: *text
        host: &maybe {type: string, nullable: true}
        cards: *cards
        status: {type: string, enum: [placed, wait, refused, fits_nowhere], description: Left out for pack.}
        reason: *text
        explanation: {$ref: "#/components/schemas/Explanation"}
    Explanation:
      type: object
      additionalProperties: false
      required: [alternatives, summary, rejected]
      properties:
        why: {type: string, description: Why the chosen host won over the runner-up.}
        others: {type: array, description: Accounts for every host but the chosen one., items: {type: object, required: [hosts, reason], properties: {hosts: {type: integer}, reason: *text}}}
        alternatives: {type: array, items: {type: object, required: [host, score], properties: {host: *text, score: &number {type: number}}}}
        summary: *text
        rejected: &reasons {type: array, items: {type: object, required: [host, reason], properties: {host: *text, reason: *text}}}
        heuristic: {type: object, required: [name, host], properties: {name: *text, host: *maybe}}
    PlanRequest:
      type: object
      additionalProperties: false
      properties:
        policy: {type: string, description: "Left out it is consolidate, or pack if move_cost_hours is above 0."}
        hosts: *hosts
        cluster: *cluster
        now_seconds: *now
        move_cost_hours: {type: number, minimum: 0, maximum: 1000000, default: 0, description: "What a move costs, in hours of an average host. Above 0, a plan makes only the moves that it expects to pay."}
        max_moves: {type: integer, minimum: 0, description: The move budget. Left out it is unlimited.}
        min_gain_watts: {type: number, minimum: 0, default: 0, description: The least that emptying a host must save.}
        headroom: {type: number, minimum: 0, maximum: 0.99, default: 0, description: The share of each resource that a move must leave unrequested on its target.}
        overload_threshold: {type: number, minimum: 0.01, maximum: 1, default: 0.9, description: The share of capacity above which measured use is an overload.}
        usage_is_forecast: {type: boolean, description: "Usage is the demand to come, so no margin is kept for guessing it."}
        drain: {type: array, items: *text, description: Hosts to empty whatever it saves.}
        offers:
          type: array
          maxItems: 1024
          description: Kinds of host that could be added.
          items:
            type: object
            additionalProperties: false
            required: [name, capacity]
            properties:
              name: *name
              capacity: *resources
              labels: {$ref: "#/components/schemas/Host/properties/labels"}
              taints: {$ref: "#/components/schemas/Host/properties/taints"}
              power: {$ref: "#/components/schemas/Host/properties/power"}
              price_per_hour: {type: number, minimum: 0}
              max_count: {type: integer, minimum: 0, description: How many could be added. Left out it is unlimited.}
    PlanReply:
      type: object
      additionalProperties: false
      required: [policy, moves, freed_hosts, started_hosts, idle_hosts, overloaded_hosts, watts_saved, kept_hosts,
        saving_per_hour, saving_bound_per_hour, cost_basis, added_hosts]
      properties:
        policy: *policy
        moves: &moves {type: array, items: {type: object, required: [task, from, to], properties: {task: *text, from: *text, to: *text, cards: {type: array, items: {type: integer}}}}}
        freed_hosts: &texts {type: array, items: *text}
        started_hosts: *texts
        idle_hosts: *texts
        overloaded_hosts: *texts
        watts_saved: *number
        saving_per_hour: {type: number, description: In the unit of cost_basis.}
        saving_bound_per_hour: {type: number, description: No plan within the same move budget could save more.}
        added_hosts: {type: array, items: {type: object, required: [id, offer], properties: {id: *text, offer: *text}}}
        cost_basis: {type: string, enum: [price, watts, estimate], description: An estimate counts hosts of average size.}
        kept_hosts: *reasons
        warnings: *texts
    CapacityRequest:
      type: object
      additionalProperties: false
      required: [arrival_rate, service_rate]
      description: Rates are a second. Give servers or max_wait_seconds.
      properties: {arrival_rate: *amount, service_rate: *amount, servers: {type: integer}, max_wait_seconds: *amount}
    CapacityReply:
      type: object
      additionalProperties: false
      properties: {servers: {type: integer}, utilisation: *number, idle_probability: *number, wait_probability: *number, mean_wait_seconds: *number,
        mean_queue_length: *number, mean_response_seconds: *number, mean_in_system: *number}
    Models:
      type: object
      additionalProperties: false
      required: [models, baselines]
      properties:
        models: {type: array, items: {$ref: "#/components/schemas/Model"}}
        baselines: {type: array, items: {type: object, required: [name, scenario], properties: {name: *text, scenario: *text}}}
    Model:
      type: object
      additionalProperties: false
      required: [name, version, scenario, shipped]
      properties:
        name: *text
        version: *text
        scenario: *text
        shipped: {type: boolean}
        error: {type: string, description: Why it cannot run. A heuristic answers for it.}
        schema: *text
        schema_version: &integer {type: integer}
        features: *texts
        stored: *texts
        shadow: *text
    ModelChange:
      type: object
      additionalProperties: false
      required: [version]
      properties:
        version: *text
        gate: {type: boolean, description: Refuse a version that does worse than the active one on generated load.}
    ClusterHosts:
      type: object
      additionalProperties: false
      required: [hosts]
      properties:
        hosts: *hosts
        now_seconds: {type: number, minimum: 0, maximum: 1.0e+11, description: "Puts the cluster on the caller's clock. Every later change, placement and plan must then give it."}
    ClusterChange:
      type: object
      additionalProperties: false
      description: Applied in the order hosts, confirm, started, moved, release, ended, remove_hosts.
      properties:
        now_seconds: *now
        hosts: *hosts
        remove_hosts: *texts
        confirm: *texts
        started: {type: array, items: {type: object, required: [host, task], properties: {host: *text, task: {$ref: "#/components/schemas/Task"}}}}
        moved:
          type: array
          description: Running tasks that have gone to other hosts, in order. Each keeps its age and its expected end.
          items:
            type: object
            additionalProperties: false
            required: [task, to]
            properties:
              task: *name
              to: *name
              cards: *cards
              from: {type: string, description: "Ignored, so that a plan's moves can be sent as they are."}
        release: *texts
        ended: *texts
    Cluster:
      type: object
      additionalProperties: false
      required: [name, watched, age_seconds, host_count, task_count, held_count]
      properties:
        name: *text
        watched: {type: boolean}
        age_seconds: *number
        host_count: *integer
        task_count: *integer
        held_count: *integer
        now_seconds: {type: number, description: "The caller's latest time, for a cluster on that clock."}
        hosts: *hosts
        held: {type: array, items: {type: object, required: [task, host, expires_seconds], properties: {task: *text, host: *text, expires_seconds: *number}}}
    Clusters:
      type: object
      required: [clusters]
      properties:
        clusters: {type: array, items: {$ref: "#/components/schemas/Cluster"}}
    Decision:
      type: object
      additionalProperties: false
      required: [id, time, source, policy, summary]
      properties:
        id: *text
        time: {type: string, format: date-time}
        source: *text
        policy: *policy
        summary: *text
        placements: *placements
        moves: *moves
        cluster: *text
        dry_run: {type: boolean}
        omitted: {type: integer, description: Counts the placements or moves that are not listed.}
    Decisions:
      type: object
      additionalProperties: false
      required: [decisions, matching, remembered, forgotten]
      properties:
        decisions: {type: array, items: {$ref: "#/components/schemas/Decision"}}
        matching: *integer
        remembered: *integer
        forgotten: {type: integer, description: Counts the earlier decisions that could not be searched.}
    Overview:
      type: object
      additionalProperties: false
      required: [cluster, stale, cost_basis, cost_per_hour, idle_cost_per_hour, hosts_in_use, over_capacity, shares, hosts, matching]
      properties:
        cluster: {$ref: "#/components/schemas/Cluster"}
        stale: {type: boolean}
        cost_basis: *text
        cost_per_hour: {type: number, description: That of the hosts in use.}
        idle_cost_per_hour: *number
        hosts_in_use: *integer
        over_capacity: *integer
        shares: &shares {type: object, additionalProperties: *number, description: How much of each resource is taken.}
        hosts: {type: array, items: {$ref: "#/components/schemas/HostSummary"}}
        matching: *integer
        warnings: &sentences {type: array, items: *text}
    HostSummary:
      type: object
      additionalProperties: false
      required: [id, shares, task_count, cost_per_hour]
      properties:
        id: *text
        shares: *shares
        task_count: *integer
        cost_per_hour: *number
        unschedulable: {type: boolean}
        found: {type: string, description: A task by which the search found the host.}
    HostDetail:
      type: object
      additionalProperties: false
      required: [id, capacity, tasks]
      properties:
        id: *text
        capacity: &written {type: object, additionalProperties: *text}
        labels: *written
        unlisted: *written
        tasks: {type: array, items: {$ref: "#/components/schemas/TaskSummary"}}
    TaskSummary:
      type: object
      additionalProperties: false
      required: [id, request]
      properties:
        id: *text
        request: *written
        age_seconds: *number
        held: {type: boolean}
        pin_reason: *text
    Prospect:
      type: object
      additionalProperties: false
      required: [saving_per_hour, saving_bound_per_hour, cost_basis, freed_hosts, moves, obstacles]
      properties:
        saving_per_hour: *number
        saving_bound_per_hour: *number
        cost_basis: *text
        freed_hosts: *integer
        moves: *integer
        obstacles: {type: array, items: {type: object, required: [cause, example, hosts], properties: {cause: *text, example: *text, hosts: *integer}}}
        warnings: *sentences
    Health:
      type: object
      additionalProperties: false
      required: [status]
      properties:
        status: {type: string, enum: [ok, degraded]}
    Problem:
      type: object
      additionalProperties: false
      required: [title, status, detail]
      properties:
        title: *text
        status: *integer
        detail: *text
