# Any node answers for any device, so it does not matter which pod a client gets.
apiVersion: v1
kind: Service
metadata:
  name: uiwire
spec:
  selector: {app.kubernetes.io/name: uiwire}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
