apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-worker
  labels: {{- include "tiptoe.labels" (list $ "worker") | nindent 4 }}
spec:
  {{- if not .Values.worker.autoscaling.enabled }}
  replicas: {{ .Values.worker.replicas }}
  {{- end }}
  strategy:
    type: Recreate # a new release may refuse to start beside an older one, so a rolling update could stall
  selector:
    matchLabels: {{- include "tiptoe.labels" (list $ "worker") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "tiptoe.labels" (list $ "worker") | nindent 8 }}
    spec:
      {{- include "tiptoe.pod" . | nindent 6 }}
      volumes: {{ toJson .Values.volumes }}
      containers:
        - name: worker
          {{- include "tiptoe.container" . | nindent 10 }}
          command: [crawler, worker, --concurrency, {{ .Values.worker.concurrency | int | quote }}]
          resources: {{ toJson .Values.worker.resources }}
          volumeMounts: {{ toJson .Values.volumeMounts }}
          # No liveness probe: a stuck worker ends itself, and one that waits for Redis should be left to wait.
          readinessProbe:
            exec:
              command: [python, -m, workers.health, worker]
            periodSeconds: 30
            timeoutSeconds: 10
{{- with .Values.worker.autoscaling }}
{{- if .enabled }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ $.Release.Name }}-worker
  labels: {{- include "tiptoe.labels" (list $ "worker") | nindent 4 }}
spec:
  scaleTargetRef:
    name: {{ $.Release.Name }}-worker
  minReplicaCount: {{ .minReplicas }}
  maxReplicaCount: {{ .maxReplicas }}
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ required "set worker.autoscaling.prometheusUrl" .prometheusUrl | quote }}
        query: max(crawler_frontier_urls{namespace="{{ $.Release.Namespace }}",service="{{ $.Release.Name }}-api"})
        threshold: {{ .urlsPerWorker | int | quote }}
{{- end }}
{{- end }}
