#include "service/base/tls.h"
#include "service/base/error.h"
#include "service/base/host_file.h"

#include <openssl/pem.h>
#include <openssl/x509.h>

#include <memory>

namespace uiwire::service {
namespace {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

Owned<BIO> Reading(const std::string& pem) {
  return {BIO_new_mem_buf(pem.data(), pem.size()), BIO_free_all};
}

Owned<X509> ParseCertificate(const std::string& pem) {
  return {PEM_read_bio_X509(Reading(pem).get(), nullptr, nullptr, nullptr),
          X509_free};
}

}  // namespace

absl::Status TlsFiles::Check() const {
  const auto bad = [](absl::string_view why) {
    return absl::InvalidArgumentError(why);
  };
  if (!authority.path.empty() && !ParseCertificate(authority.text))
    return bad("the CA file holds no PEM certificate");
  if (certificate.path.empty() && key.path.empty()) return absl::OkStatus();
  const Owned<X509> parsed = ParseCertificate(certificate.text);
  if (!parsed) return bad("the certificate file holds no PEM certificate");
  char no_password[] = "";
  const Owned<EVP_PKEY> secret(
      PEM_read_bio_PrivateKey(Reading(key.text).get(), nullptr, nullptr,
                              no_password),
      EVP_PKEY_free);
  if (!secret) return bad("the key file holds no unencrypted PEM private key");
  if (X509_check_private_key(parsed.get(), secret.get()) != 1)
    return bad("the key is not the certificate's");
  return absl::OkStatus();
}

absl::StatusOr<TlsFiles> TlsFiles::Reread() const {
  TlsFiles now = *this;
  for (PemFile* file : {&now.certificate, &now.key, &now.authority}) {
    if (file->path.empty()) continue;
    ASSIGN_OR_RETURN(file->text, ReadHostFile(file->path));
  }
  RETURN_IF_ERROR(now.Check());
  return now;
}

}  // namespace uiwire::service
