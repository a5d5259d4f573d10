# The sink and the API share a pod, so that the API can read a volume that only one node may mount.
{{- $output := dict "name" "output" "mountPath" "/data" }}
{{- $claim := dict "name" "output" "persistentVolumeClaim" (dict "claimName" (print .Release.Name "-output")) }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-output
  labels: {{- include "tiptoe.labels" (list $ "output") | nindent 4 }}
spec:
  replicas: 1
  strategy:
    type: Recreate # a folder has one sink at a time
  selector:
    matchLabels: {{- include "tiptoe.labels" (list $ "output") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "tiptoe.labels" (list $ "output") | nindent 8 }}
    spec:
      {{- include "tiptoe.pod" . | nindent 6 }}
      volumes: {{ append .Values.volumes $claim | toJson }}
      containers:
        - name: sink
          {{- include "tiptoe.container" . | nindent 10 }}
          command: [crawler, sink, -o, /data]
          args: {{ toStrings .Values.sink.args | toJson }}
          resources: {{ toJson .Values.sink.resources }}
          volumeMounts: {{ append .Values.volumeMounts $output | toJson }}
        - name: api
          {{- include "tiptoe.container" . | nindent 10 }}
          command: [crawler, serve, -o, /data, --host, 0.0.0.0, --port, {{ .Values.api.port | quote }}]
          args: {{ toStrings .Values.api.args | toJson }}
          resources: {{ toJson .Values.api.resources }}
          volumeMounts: {{ append .Values.volumeMounts (merge (dict "readOnly" true) $output) | toJson }}
          ports:
            - {name: http, containerPort: {{ .Values.api.port }}}
          # Not /health: while Redis is full, callers must still be able to read results and delete crawls.
          readinessProbe:
            tcpSocket: {port: http}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Release.Name }}-output
  labels: {{- include "tiptoe.labels" (list $ "output") | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep # uninstalling leaves the output
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.sink.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ .Values.sink.storage }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-api
  labels: {{- include "tiptoe.labels" (list $ "output") | nindent 4 }}
spec:
  selector: {{- include "tiptoe.labels" (list $ "output") | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.api.port }}, targetPort: http}
