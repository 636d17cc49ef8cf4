# One user's Engine, for a namespace of its own that has a Secret named `engine`. See docs/guides/deploy.md.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: engine
spec:
  # One brain has one Engine, and a StatefulSet stops the old pod before it starts the new one.
  replicas: 1
  serviceName: engine
  selector:
    matchLabels:
      app.kubernetes.io/name: engine
  template:
    metadata:
      labels:
        app.kubernetes.io/name: engine
    spec:
      automountServiceAccountToken: false
      # The Service's name would otherwise set ENGINE_PORT to a URL.
      enableServiceLinks: false
      # An unmasked /proc is allowed only in a pod that has its own user namespace.
      hostUsers: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
      containers:
        - name: engine
          image: engine:0.1.0
          ports:
            - name: http
              containerPort: 8000
          envFrom:
            - secretRef:
                name: engine
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
            # These three let bubblewrap make namespaces and mounts.
            procMount: Unmasked
            seccompProfile:
              type: Unconfined
            appArmorProfile:
              type: Unconfined
          resources:
            requests:
              cpu: 10m
              memory: 64Mi
            # Mostly for the commands that the agent runs.
            limits:
              memory: 2Gi
          # A migration comes before the Engine listens, and copies the brain.
          startupProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 1
            failureThreshold: 300
          readinessProbe:
            httpGet: {path: /health, port: http}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 30
            timeoutSeconds: 10
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 10Gi
---
apiVersion: v1
kind: Service
metadata:
  name: engine
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: engine
  ports:
    - name: http
      port: 8000
      targetPort: http
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: engine
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: engine
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              engine-client: "true"
      ports:
        - port: http
