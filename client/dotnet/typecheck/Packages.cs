// The signatures that the helper, the example and the probe use from the NuGet packages, for
// type-checking without them. Never built or run, so nothing has a body.
using System;
using System.Collections.Generic;
using System.Net.Http;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

namespace Google.Protobuf
{
    public interface IMessage { }
    public interface IMessage<T> : IMessage { }
    public class MessageParser<T> { public extern T ParseFrom(byte[] data); }
    public class InvalidProtocolBufferException : System.IO.IOException { }
}

namespace Google.Protobuf.Collections
{
    public class RepeatedField<T> : IList<T>
    {
        public extern T this[int index] { get; set; }
        public extern void Add(T item);
        public extern IEnumerator<T> GetEnumerator();
    }
    public class MapField<TKey, TValue> { public extern TValue this[TKey key] { get; set; } }
}

namespace Google.Protobuf.WellKnownTypes
{
    public class Any { public extern bool TryUnpack<T>(out T result) where T : IMessage, new(); }
    public class Duration { public long Seconds { get; set; } }
}

namespace Grpc.Core
{
    public enum StatusCode { OK = 0, Cancelled = 1, Internal = 13, Unavailable = 14, DataLoss = 15 }
    public struct Status
    {
        public extern Status(StatusCode statusCode, string detail);
        public extern Status(StatusCode statusCode, string detail, Exception? debugException);
    }
    public struct CallOptions { }
    public class Metadata { public extern byte[]? GetValueBytes(string key); }
    public class RpcException : Exception
    {
        public extern RpcException(Status status);
        public StatusCode StatusCode { get; }
        public Metadata Trailers { get; }
    }
    public abstract class CallInvoker { }
    public abstract class ChannelBase { }
    public abstract class ClientBase<T> { }
    public interface IAsyncStreamReader<out T>
    {
        T Current { get; }
        Task<bool> MoveNext(CancellationToken cancellationToken);
    }
    public class AsyncUnaryCall<T> { public extern TaskAwaiter<T> GetAwaiter(); }
    public class AsyncServerStreamingCall<T> : IDisposable
    {
        public IAsyncStreamReader<T> ResponseStream { get; }
        public extern void Dispose();
    }
}

namespace Grpc.Net.Client
{
    public class GrpcChannelOptions
    {
        public int? MaxReceiveMessageSize { get; set; }
        public HttpMessageHandler? HttpHandler { get; set; }
        public bool DisposeHttpClient { get; set; }
        public TimeSpan InitialReconnectBackoff { get; set; }
        public TimeSpan? MaxReconnectBackoff { get; set; }
    }
    public class GrpcChannel : Core.ChannelBase, IDisposable
    {
        public static extern GrpcChannel ForAddress(Uri address, GrpcChannelOptions channelOptions);
        public extern void Dispose();
    }
}
